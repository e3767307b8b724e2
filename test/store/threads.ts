import { END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";

/** A graph that pauses once, so that its thread holds checkpoints and pending writes. */
export function pausing({ checkpointer }) {
  return new StateGraph(z.object({ note: z.string(), place: z.string().optional() }))
    .addNode("ask", ({ note }) => ({ note: `${note} ${interrupt(note)}` }))
    .addEdge(START, "ask")
    .addEdge("ask", END)
    .compile({ checkpointer });
}

export const thread = (id) => ({ configurable: { thread_id: id } });
