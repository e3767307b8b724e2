import type { StepName } from "../../domain/decisions.ts";
import type { Prediction } from "../../domain/prediction.ts";
import type { TraceEvent } from "../../domain/trace.ts";
import { type TranscriptEntry, transcriptOf } from "../../domain/transcript.ts";
import { stream } from "../api.ts";

/** A local agent takes about a millisecond, which nobody could watch. Its real time is shown under its name. */
const LIT_MS = 220;

export interface Entry extends TranscriptEntry {
  /** A chat model's words so far, until the step ends. */
  words?: string;
  /** In an edited run, where a step that did not run again came from. */
  kept?: "checkpoint" | "edited";
}

/** A run as far as it has come. */
export interface Run {
  entries: Entry[];
  prediction?: Prediction;
}

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Names a node of the graph, however deep it lies. */
export const nodeKeyOf = ({ path = [], id }: Pick<StepName, "path" | "id">) => JSON.stringify([...path, id]);
const stepKeyOf = (step: StepName) => `${nodeKeyOf(step)} ${step.sample}`;

/** "sample 2, attempt 3", for a step that ran more than once. */
export function attemptOf(entry: Entry, entries: Entry[]): string {
  const attempt = entries.filter((other) => stepKeyOf(other) === stepKeyOf(entry)).indexOf(entry) + 1;
  const parts = [entry.sample !== undefined && `sample ${entry.sample + 1}`, attempt > 1 && `attempt ${attempt}`];
  return parts.filter(Boolean).join(", ");
}

/** Starts a run, and reports it after each event, slowly enough to watch. */
export async function watchRun(path: string, body: unknown, signal: AbortSignal, report: (run: Run) => void) {
  const events: TraceEvent[] = [];
  const words = new Map<string, string>();
  const entries = () => transcriptOf(events).map((entry): Entry => ({ ...entry, words: words.get(stepKeyOf(entry)) }));
  let lit: Promise<unknown> | undefined;
  for await (const event of stream(path, body, signal)) {
    if (event.type === "prediction") return { entries: entries(), prediction: event.prediction };
    if (event.type === "paused") {
      const remedy = `Answer it with \`whither predict --resume ${event.id} --answer JSON\`.`;
      throw new Error(`An agent has paused the run with a question. ${remedy}`);
    }
    if (event.type === "agent-start") {
      words.set(stepKeyOf(event), "");
      if (!prefersStillness()) lit = new Promise((done) => setTimeout(done, LIT_MS));
    }
    if (event.type === "agent-end") await lit;
    if (event.type === "token") words.set(stepKeyOf(event), words.get(stepKeyOf(event)) + event.text);
    else events.push(event);
    report({ entries: entries() });
  }
  throw new Error("The server stopped before its prediction was made. Check that it is running, and try again.");
}

/** The step whose intention an edit replaces. A nested topology runs as a whole, so one inside it cannot be edited. */
export function editableIn(entries: Entry[]): Entry | undefined {
  const author = entries.find(({ decision }) => decision?.intent);
  return author?.path ? undefined : author;
}

/** The steps that lead to an edited run's prediction: the original's up to its intention's stage, then the fork's. */
export function forkedEntries({ entries }: Run, fork: Run | undefined, stages: string[][]): Entry[] {
  const author = editableIn(entries);
  if (!author) return entries;
  const stageOf = ({ id, path }: Entry) => stages.findIndex((ids) => ids.includes(path?.[0] ?? id));
  const next = entries.findIndex((entry) => stageOf(entry) > stageOf(author));
  const intent = fork?.prediction?.intention ?? { ...author.decision!.intent!, summary: "Edited.", rationale: [] };
  const kept = entries
    .slice(0, next < 0 ? undefined : next)
    .map(
      (entry): Entry =>
        entry === author ? { ...entry, kept: "edited", decision: { intent } } : { ...entry, kept: "checkpoint" },
    );
  return [...kept, ...(fork?.entries ?? [])];
}
