import type { Prediction } from "../../domain/prediction.ts";
import type { TraceEvent } from "../../domain/trace.ts";
import { stream } from "../api.ts";

/** A local agent takes about a millisecond, which nobody could watch. Its real time is shown under its name. */
const LIT_MS = 220;

/** A run as far as it has come. */
export interface Run {
  turns: Turn[];
  prediction?: Prediction;
}

/** One agent's one turn. */
export interface Turn {
  agent: string;
  /** A chat model's words so far. */
  tokens: string;
  end?: Extract<TraceEvent, { type: "agent-end" }>;
  /** In an edited run, how a turn that did not run again was come by. */
  kept?: "checkpoint" | "edited";
}

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

function withEvent(turns: Turn[], event: TraceEvent): Turn[] {
  if (event.type === "agent-start") return [...turns, { agent: event.agent, tokens: "" }];
  if (event.type !== "token" && event.type !== "agent-end") return turns;
  const at = turns.findLastIndex(({ agent }) => agent === event.agent);
  const turn = turns[at]!;
  return turns.with(
    at,
    event.type === "token" ? { ...turn, tokens: turn.tokens + event.text } : { ...turn, end: event },
  );
}

/** Starts a run, and reports it after each event, slowly enough to watch. */
export async function watchRun(path: string, body: unknown, signal: AbortSignal, report: (run: Run) => void) {
  let turns: Turn[] = [];
  let lit: Promise<unknown> | undefined;
  for await (const event of stream(path, body, signal)) {
    if (event.type === "prediction") return { turns, prediction: event.prediction };
    if (event.type === "agent-start" && !prefersStillness()) lit = new Promise((done) => setTimeout(done, LIT_MS));
    if (event.type === "agent-end") await lit;
    turns = withEvent(turns, event);
    report({ turns });
  }
  throw new Error("The server stopped before its prediction was made. Check that it is running, and try again.");
}

/** The turns that lead to an edited run's prediction: the original's up to its intention, and then the fork's. */
export function forkedTurns(original: Run, fork: Run | undefined): Turn[] {
  const author = original.turns.findIndex(({ end }) => end?.decision.intent);
  const kept = original.turns.slice(0, author + 1).map((turn, at): Turn => {
    if (at < author) return { ...turn, kept: "checkpoint" };
    const intent = fork?.prediction?.intention ?? { ...turn.end!.decision.intent!, summary: "Edited.", rationale: [] };
    return { ...turn, kept: "edited", end: { ...turn.end!, decision: { intent } } };
  });
  return [...kept, ...(fork?.turns ?? [])];
}
