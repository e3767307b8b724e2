import type { Blackboard, Decision } from "./blackboard.ts";
import type { Step, StepName } from "./decisions.ts";
import type { Prediction } from "./prediction.ts";
import type { ChatEvent } from "./prompt.ts";

/** A question that an agent has put with LangGraph's `interrupt`. */
export interface Interrupt {
  id?: string | undefined;
  value?: unknown;
}

/** What a run reports as it goes: from `Whither.stream`, and in LangGraph's "custom" stream. */
export type TraceEvent =
  | { type: "start"; id: string; topology: string }
  | ({ type: "agent-start"; inputs: Partial<Blackboard> } & StepName)
  | (ChatEvent & StepName)
  | ({ type: "agent-end"; decision: Decision; elapsedMs: number } & Step)
  /** For a nested topology, `agent` is that topology's name. */
  | ({ type: "skipped"; reason: string } & StepName)
  | { type: "paused"; id: string; next: string[]; interrupts: Interrupt[] }
  | { type: "prediction"; prediction: Prediction };

export type Emit = (event: TraceEvent) => void;
