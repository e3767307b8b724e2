import type { Blackboard, Decision } from "./blackboard.ts";
import type { Step, StepName } from "./decisions.ts";
import type { ChatEvent } from "./prompt.ts";
import type { TraceEvent } from "./trace.ts";

/** One step of a run. One that was skipped has its name and the reason; one that did not end has no `decision`. */
export interface TranscriptEntry extends StepName, Partial<Omit<Step, keyof StepName>> {
  skipped?: string;
  inputs?: Partial<Blackboard>;
  /** Its prompts, replies and tool calls, in order. */
  exchanges: Exclude<ChatEvent, { type: "token" }>[];
  decision?: Decision;
  elapsedMs?: number;
}

/** A run's steps, in the order in which they started. */
export type Transcript = TranscriptEntry[];

/** Sorts a run's events by step. Steps that run side by side interleave theirs. */
export function transcriptOf(events: Iterable<TraceEvent>): Transcript {
  const transcript: Transcript = [];
  const open = new Map<string, TranscriptEntry>();
  for (const event of events) {
    if (!("agent" in event) || event.type === "token") continue;
    const key = JSON.stringify([event.path, event.id, event.sample]);
    if (event.type === "skipped") {
      const { type: _, reason, ...name } = event;
      transcript.push({ ...name, skipped: reason, exchanges: [] });
    } else if (event.type === "agent-start") {
      const { type: _, ...start } = event;
      open.set(key, { ...start, exchanges: [] });
      transcript.push(open.get(key)!);
    } else if (event.type === "agent-end") {
      const { type: _, ...end } = event;
      Object.assign(open.get(key) ?? {}, end);
    } else {
      const { id: _, agent: __, path: ___, sample: ____, ...exchange } = event;
      open.get(key)?.exchanges.push(exchange);
    }
  }
  return transcript;
}

/** A transcript as it was when `count` steps had ended. */
export function transcriptUpTo(transcript: Transcript, count: number): Transcript {
  const last = transcript.filter(({ decision }) => decision)[count - 1];
  return transcript.slice(0, count > 0 && !last ? undefined : transcript.indexOf(last!) + 1);
}
