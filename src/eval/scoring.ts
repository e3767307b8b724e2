import { setImmediate } from "node:timers/promises";
import { pMapIterable } from "p-map";
import { learnsFromMisses } from "../../graphs/outline.ts";
import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import { getOrCreate } from "../collections/tally.ts";
import { type ErrorCode, messageOf, WhitherError } from "../domain/errors.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { Query } from "../domain/query.ts";
import { transcriptOf } from "../domain/transcript.ts";
import { History } from "../history/history.ts";
import { resolveQuery } from "../history/resolve.ts";
import { openReplay } from "../workspace/replay.ts";
import { type Attempt, lineOf } from "./attempt.ts";
import { type CaseLine, lessonOf } from "./case-line.ts";
import { answerOf, type Case, questionOf } from "./cases.ts";
import type { Training } from "./fitting.ts";
import type { ModelAccess } from "./model-clients.ts";
import { holdsCode } from "./own-code.ts";
import { type CheckedRun, hashOf, type PreparedRun } from "./prepared-run.ts";
import type { Study } from "./protocols.ts";
import { SharingData } from "./shared-steps.ts";

/** These would fail every case alike, so they stop the run, which can then be resumed. */
const FATAL: ErrorCode[] = ["budget-spent", "model-refused", "not-trained", "workspace", "unavailable"];

export type Learned = Pick<CaseLine, "index" | "learned">;

export interface TrainedRun {
  run: PreparedRun;
  training: Training;
  /** The lines of the cases that it has already scored, whose lessons online memory starts from. */
  earlier?: readonly Learned[];
}

/** A case, and the positions of the runs that are to answer it. */
export interface Assignment {
  index: number;
  runs: number[];
}

export interface ScoringOptions extends ModelAccess {
  /** Cases in flight; by default enough to keep the models busy. It never changes a result. */
  concurrency?: number;
  /** False has each run take every step itself, so that all its cases are timed. It never changes a ranking. */
  share?: boolean;
}

/** A line, after the position of its run. */
export type Scored = [run: number, line: CaseLine];

/** Each run's lines come in the order of the assignments. */
export type Scorer = (assignments: Assignment[]) => AsyncIterable<Scored>;

/** Whether cases learn from those before them, so that they can only be scored in order. */
export function isSequential({ settings, topology }: CheckedRun): boolean {
  return settings.memory === "online" && learnsFromMisses(topology);
}

/** Runs with the same key are asked the same questions, of the same models, and so can be scored together. */
export function groupKeyOf({ settings, models: given, code }: CheckedRun): string {
  const { files, reading, protocol, split, limit, seed, time, history, models } = settings;
  return hashOf([files, reading, protocol, split, limit, seed, time, history, models, holdsCode(given) && code]);
}

const histories = new WeakMap<Study, History>();
const historyOf = ({ dataset, study }: PreparedRun) =>
  getOrCreate(histories, study, () => new History(dataset.places).add(study.rows));

function memoryOf(lessons: Lesson[]): ReflectiveMemory {
  const memory = new ReflectiveMemory();
  memory.add(lessons);
  return memory;
}

/**
 * With online memory a case's lessons become known at the time of the case `lessonLag - 1` places on, and at most
 * `lessonLag` cases are in flight. So whatever a case may recall is there before it starts, however long others take.
 */
function openRun({ run, earlier = [] }: TrainedRun, data: SharingData, { models, connect, share }: ScoringOptions) {
  const { settings, topology, study, cases } = run;
  const learns = isSequential(run);
  const remember = ({ index, learned }: Learned) => {
    const knownAtMs = cases[index + settings.lessonLag - 1]?.target.atMs ?? Infinity;
    data.memory.add(learned.map((lesson) => lessonOf(lesson, knownAtMs)));
  };
  if (learns) earlier.forEach(remember);

  const written = new Map<string, Lesson[]>();
  const keyOf = ({ user, place, atMs }: Case["target"]) => JSON.stringify([user, place, atMs]);
  // A shared step says nothing of its prompts, so a run that keeps transcripts takes its own.
  const services = { models, connect, steps: share && !settings.transcripts ? data : undefined };
  const replay = openReplay(data, topology, services, (lessons, visit) => written.set(keyOf(visit), lessons));

  /** `shared` holds the query object of the run that went first, to which the steps' results are attached. */
  async function score(index: number, shared: { resolved?: Query }): Promise<CaseLine> {
    const item = cases[index]!;
    const query = questionOf(item, settings, study.frozenAtMs);
    const attempt: Attempt = { events: [], lessons: [], reflections: [], error: null, elapsedMs: null };
    const startMs = shared.resolved ? null : performance.now();
    try {
      shared.resolved ??= resolveQuery(query, data.history);
      const prediction = await replay.predict(query, {
        ...shared,
        onEvent: (event) => attempt.events.push(event),
      });
      Object.assign(attempt, { prediction, elapsedMs: startMs && performance.now() - startMs });
      if (learns) attempt.reflections = (await replay.learn(answerOf(item), { query, prediction })).steps;
      attempt.lessons = written.get(keyOf(item.target)) ?? [];
      written.delete(keyOf(item.target));
    } catch (error) {
      if (error instanceof WhitherError && FATAL.includes(error.code)) throw error;
      attempt.error = messageOf(error);
    }
    const line = lineOf(index, item, attempt, data.history.before(Infinity));
    return settings.transcripts ? { ...line, transcript: transcriptOf(attempt.events) } : line;
  }
  return { score, remember };
}

/**
 * Scores runs of one group through their topologies' graphs. The runs answer a case one after another, so a step is
 * computed once for all that give it the same inputs. They take turns to go first, as only that one's time is true.
 */
export function localScorer(runs: TrainedRun[], options: ScoringOptions = {}): Scorer {
  const { models, concurrency = models?.lookahead ?? 1 } = options;
  const share = (options.share ?? true) && runs.length > 1;
  const frozenMemories = new Map<Lesson[] | null, ReflectiveMemory>();
  const opened = runs.map((trained) => {
    const { run, training } = trained;
    const kept = run.settings.memory === "off" ? null : training.lessons;
    const fresh = () => memoryOf(kept ?? []);
    const memory = isSequential(run) ? fresh() : getOrCreate(frozenMemories, kept, fresh);
    return openRun(trained, new SharingData(historyOf(run), memory, training.fitted), { ...options, share });
  });
  const width = Math.min(
    concurrency,
    ...runs.map(({ run }) => (isSequential(run) ? run.settings.lessonLag : Infinity)),
  );

  async function answer({ index, runs: asked }: Assignment) {
    // The local engine never waits, so signals and messages would otherwise go unheard until the end.
    await setImmediate();
    const first = index % asked.length;
    const shared = {};
    const lines: Scored[] = [];
    for (const at of [...asked.slice(first), ...asked.slice(0, first)]) {
      lines.push([at, await opened[at]!.score(index, share ? shared : {})]);
    }
    return lines;
  }

  return async function* (assignments) {
    const underWay = new Set<Promise<Scored[]>>();
    let remembered: Promise<Scored[]> | undefined;
    // A case counts as in flight until its lessons, and those of all before it, are in memory.
    const answerAndRemember = (assignment: Assignment) => {
      const answered = answer(assignment);
      underWay.add(answered);
      remembered = Promise.all([answered, remembered]).then(([lines]) => {
        underWay.delete(answered);
        for (const [at, line] of lines) opened[at]!.remember(line);
        return lines;
      });
      return remembered;
    };
    try {
      for await (const lines of pMapIterable(assignments, answerAndRemember, { concurrency: width })) yield* lines;
    } finally {
      // When a run stops, the replies on their way are already paid for, and must reach the cache before it closes.
      await Promise.allSettled(underWay);
    }
  };
}
