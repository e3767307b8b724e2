import { ReflectiveMemory } from "../../memory/reflective-memory.ts";
import type { ModelClient } from "../chat/client.ts";
import { getOrCreate, Tally } from "../collections/tally.ts";
import type { Ranking, Step } from "../domain/decisions.ts";
import { type ErrorCode, messageOf, WhitherError } from "../domain/errors.ts";
import { distanceKm } from "../domain/geo.ts";
import type { Lesson } from "../domain/lesson.ts";
import { labelOf, type Prediction } from "../domain/prediction.ts";
import { formatInstant } from "../domain/time.ts";
import { UNCATEGORISED, type View } from "../domain/view.ts";
import { History } from "../history/history.ts";
import { inOrder } from "../runtime/in-order.ts";
import { openReplay } from "../workspace/replay.ts";
import { WorkspaceData } from "../workspace/workspace-data.ts";
import { type CaseLine, lessonOf, logged } from "./case-line.ts";
import { type Case, DEPTH, questionOf, visitInputOf } from "./cases.ts";
import type { Training } from "./fitting.ts";
import { rounded, sum } from "./metrics.ts";
import type { Plan } from "./plan.ts";

/** These would fail every case alike, so they stop the run, which can then be resumed. */
const FATAL: ErrorCode[] = ["budget-spent", "model-refused", "not-trained", "workspace", "unavailable"];
const LABELLED = 3;

export type Learned = Pick<CaseLine, "index" | "learned">;

export interface ScoringOptions {
  /** The first case to score, and the one to stop before. */
  from?: number;
  to?: number;
  /** The lines of the first cases. Online memory needs all before `from`, but for the last `lessonLag` before `to`. */
  earlier?: readonly Learned[];
  /** From `historyOf`, where many ranges of one plan are scored. */
  history?: History;
  models?: ModelClient | undefined;
  /** Cases in flight; by default enough to keep the models busy. It never changes a result. */
  concurrency?: number;
}

/** Whether cases learn from those before them, so that they can only be scored in order. */
export function isSequential({ settings, topology }: Pick<Plan, "settings" | "topology">): boolean {
  return settings.memory === "online" && topology.memory.lessons > 0;
}

export function historyOf({ dataset, study }: Pick<Plan, "dataset" | "study">): History {
  return new History(dataset.places).add(study.rows);
}

interface Attempt {
  prediction?: Prediction;
  rankings: Ranking[];
  lessons: Lesson[];
  reflections: Step[];
  error: string | null;
  elapsedMs: number;
}

function lineOf(index: number, item: Case, attempt: Attempt, all: View): CaseLine {
  const { user, atMs } = item.target;
  const { places = [], steps = [], notices = [] } = attempt.prediction ?? {};
  const actual = all.place(item.target.place)!;
  const first = places[0] && all.place(places[0].id);
  const previous = all.before(atMs).visitsBy(user).at(-1);
  const weighed = new Set(
    attempt.rankings.flatMap(({ pool = [], places }) => [...pool, ...places.map(({ id }) => id)]),
  );
  const poolSize = Math.max(weighed.size, ...attempt.rankings.map((ranking) => ranking.poolSize));
  const allSteps = [...steps, ...attempt.reflections];
  const errorKm = first ? distanceKm(first, actual) : Number.NaN;
  return {
    type: "case",
    index,
    user,
    at: formatInstant(atMs),
    actual: actual.id,
    rank: places.findIndex(({ id }) => id === actual.id) + 1 || null,
    places: places.slice(0, DEPTH).map(({ id, probability }) => ({ id, probability: rounded(probability, 5) })),
    labels: {
      previous: previous ? labelOf(previous.place) : null,
      actual: labelOf(actual),
      places: places.slice(0, LABELLED).map(labelOf),
    },
    revisit: item.revisit,
    activity: item.activity,
    sparse: item.sparse,
    categoryHit: actual.category === UNCATEGORISED ? null : first?.category === actual.category,
    errorKm: Number.isNaN(errorKm) ? null : rounded(errorKm, 3),
    inPool: weighed.has(actual.id) || (weighed.size < poolSize ? null : false),
    poolSize,
    attempts: Math.max(0, ...Tally.of(steps, ({ agent }) => agent).values()),
    engine: steps.find(({ engine }) => engine !== "local")?.engine ?? "local",
    asked: allSteps.some(({ tokens }) => tokens !== undefined),
    fallbacks: steps.flatMap(({ agent, fallback }) => (fallback === null ? [] : `${agent}: ${fallback}`)),
    mended: steps.flatMap(({ mended = [] }) => mended),
    notices: [
      ...notices,
      ...attempt.reflections.flatMap(({ fallback }) =>
        fallback === null ? [] : `A lesson was written locally: ${fallback}`,
      ),
    ],
    error: attempt.error,
    tokens: sum(allSteps.map(({ tokens = 0 }) => tokens)),
    elapsedMs: rounded(attempt.elapsedMs, 2),
    learned: attempt.lessons.map(logged),
  };
}

/**
 * Scores a range of cases through the topology's graph, and yields their lines in order.
 *
 * With online memory a case's lessons become known at the time of the case `lessonLag - 1` places on, and at most
 * `lessonLag` cases are in flight. So whatever a case may recall is there before it starts, however long others take.
 */
export async function* scoreCases(plan: Plan, training: Training, options: ScoringOptions = {}) {
  const { settings, topology, study, cases } = plan;
  const { from = 0, to = cases.length, earlier = [], models, concurrency = models?.lookahead ?? 1 } = options;
  const learns = isSequential(plan);
  if (learns && earlier.length < Math.min(from, to - settings.lessonLag)) {
    const cause = `Online memory learns from each case in turn, so case ${from} needs all those before it.`;
    throw new WhitherError("invalid-input", cause, "Score them in order, or use --memory frozen.");
  }

  const { history = historyOf(plan) } = options;
  const memory = new ReflectiveMemory();
  if (settings.memory !== "off") memory.add(training.lessons);
  const remember = ({ index, learned }: Learned) => {
    const knownAtMs = cases[index + settings.lessonLag - 1]?.target.atMs ?? Infinity;
    memory.add(learned.map((lesson) => lessonOf(lesson, knownAtMs)));
  };
  if (learns) earlier.forEach(remember);

  const written = new Map<string, Lesson[]>();
  const keyOf = ({ user, place, atMs }: Case["target"]) => JSON.stringify([user, place, atMs]);
  const data = new WorkspaceData(history, memory, training.fitted);
  const replay = openReplay(data, topology, { models }, (lessons, visit) => written.set(keyOf(visit), lessons));

  async function score(index: number): Promise<CaseLine> {
    const item = cases[index]!;
    const query = questionOf(item, settings, study.frozenAtMs);
    const attempt: Attempt = { rankings: [], lessons: [], reflections: [], error: null, elapsedMs: 0 };
    const startMs = performance.now();
    try {
      const prediction = await replay.predict(query, { onRanking: (ranking) => attempt.rankings.push(ranking) });
      Object.assign(attempt, { prediction, elapsedMs: performance.now() - startMs });
      if (learns) attempt.reflections = (await replay.learn(visitInputOf(item.target), { query, prediction })).steps;
      attempt.lessons = written.get(keyOf(item.target)) ?? [];
      written.delete(keyOf(item.target));
    } catch (error) {
      if (error instanceof WhitherError && FATAL.includes(error.code)) throw error;
      attempt.error = messageOf(error);
    }
    return lineOf(index, item, attempt, history.before(Infinity));
  }

  const indexes = [...cases.keys()].slice(from, to);
  const width = learns ? Math.min(concurrency, settings.lessonLag) : concurrency;
  const underWay = new Map<number, Promise<CaseLine>>();
  try {
    for await (const line of inOrder(indexes, width, (index) => getOrCreate(underWay, index, score))) {
      underWay.delete(line.index);
      remember(line);
      yield line;
    }
  } finally {
    // When a run stops, the replies on their way are already paid for, and must reach the cache before it closes.
    await Promise.allSettled(underWay.values());
  }
}
