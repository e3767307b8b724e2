import { type BaseCheckpointSaver, END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import type { Services } from "../agents/executor.ts";
import { queryInputSchema } from "../src/core/query.ts";
import { agentNode, fused, type Node, openNode, reportNode } from "./nodes.ts";
import { outputSchema, type State, stateSchema } from "./state.ts";
import { findAgent, type Topology } from "./topology.ts";

export interface GraphOptions {
  checkpointer?: BaseCheckpointSaver;
  /** A question that works, to fill Studio's form. */
  example?: { user: string; at?: string };
}

function inputSchemaWith(example: GraphOptions["example"]) {
  const { user, at, ...rest } = queryInputSchema.shape;
  if (!example) return z.object({ user, at, ...rest });
  // The time is only suggested: a run that leaves it out still asks for the next visit, whenever it comes.
  return z.object({ user: user.default(example.user), at: at.meta({ ...at.meta(), default: example.at }), ...rest });
}

/** Compiles a topology. Every way of asking for a prediction runs this graph. */
export function buildPredictionGraph(topology: Topology, services: Services, options: GraphOptions = {}) {
  const { steps, loop } = topology;
  const goesBack = (name: string, { critique }: State) => name === loop?.from && critique?.verdict === "retry";

  const nodes = steps.map((name, at): [string, Node] => {
    let node = agentNode(findAgent(topology, name)!, topology, services);
    if (at === 0) node = fused(openNode(services), node);
    if (at === steps.length - 1)
      node = fused(node, reportNode(topology.name, services), (state) => !goesBack(name, state));
    return [name, node];
  });

  const graph = new StateGraph({ state: stateSchema, input: inputSchemaWith(options.example), output: outputSchema })
    .addNode(nodes)
    .addEdge(START, steps[0]!);
  steps.forEach((name, at) => {
    const next = steps[at + 1] ?? END;
    if (name !== loop?.from) graph.addEdge(name, next);
    else
      graph.addConditionalEdges(name, (state) => (goesBack(name, state) ? "retry" : "accept"), {
        retry: loop.to,
        accept: next,
      });
  });
  return graph.compile({ name: topology.name, description: topology.description, checkpointer: options.checkpointer });
}

export type PredictionGraph = ReturnType<typeof buildPredictionGraph>;
