import type { Decision } from "./blackboard.ts";
import type { Step } from "./decisions.ts";
import type { Prediction } from "./prediction.ts";

/** What a run reports as it goes: from `Whither.stream`, and in LangGraph's "custom" stream. */
export type TraceEvent =
  | { type: "start"; id: string; topology: string }
  | { type: "agent-start"; agent: string }
  | { type: "token"; agent: string; text: string }
  | ({ type: "agent-end"; decision: Decision; elapsedMs: number } & Step)
  | { type: "paused"; id: string; next: string[] }
  | { type: "prediction"; prediction: Prediction };

export type Emit = (event: TraceEvent) => void;
