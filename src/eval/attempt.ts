import { sum } from "../collections/sum.ts";
import { Tally } from "../collections/tally.ts";
import type { Step } from "../domain/decisions.ts";
import { distanceKm } from "../domain/geo.ts";
import type { Lesson } from "../domain/lesson.ts";
import { labelOf, type Prediction } from "../domain/prediction.ts";
import { formatInstant } from "../domain/time.ts";
import type { TraceEvent } from "../domain/trace.ts";
import { UNCATEGORISED, type View } from "../domain/view.ts";
import { type CaseLine, logged } from "./case-line.ts";
import { type Case, DEPTH } from "./cases.ts";
import { rounded } from "./metrics.ts";

const LABELLED = 3;

/** What came of asking one case. */
export interface Attempt {
  prediction?: Prediction;
  events: TraceEvent[];
  lessons: Lesson[];
  reflections: Step[];
  error: string | null;
  elapsedMs: number | null;
}

/** By model, in an order that no server's timing can change. */
function spentIn(steps: Step[]): NonNullable<CaseLine["spent"]> {
  const spent = steps.flatMap((step) => step.spent ?? []);
  return [...new Set(spent.map(({ model }) => model))].sort().map((model) => {
    const total = (side: "inputTokens" | "outputTokens") =>
      sum(spent.map((one) => (one.model === model ? one[side] : 0)));
    return { model, inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
  });
}

export function lineOf(index: number, item: Case, attempt: Attempt, all: View): CaseLine {
  const { user, atMs, offsetMin } = item.target;
  const { places = [], steps = [], notices = [] } = attempt.prediction ?? {};
  const actual = all.place(item.target.place)!;
  const first = places[0] && all.place(places[0].id);
  const previous = all.before(atMs).visitsBy(user).at(-1);
  const decisions = attempt.events.flatMap((event) => (event.type === "agent-end" ? event.decision : []));
  const rankings = decisions.flatMap(({ ranking }) => ranking ?? []);
  const weighed = new Set([
    ...(decisions.findLast(({ candidates }) => candidates)?.candidates ?? []),
    ...rankings.flatMap(({ pool = [], places }) => [...pool, ...places.map(({ id }) => id)]),
  ]);
  const poolSize = Math.max(weighed.size, ...rankings.map((ranking) => ranking.poolSize));
  const allSteps = [...steps, ...attempt.reflections];
  const spent = spentIn(allSteps);
  const errorKm = first ? distanceKm(first, actual) : Number.NaN;
  return {
    type: "case",
    index,
    user,
    at: formatInstant(atMs),
    offsetMin,
    previous: previous?.place.id ?? null,
    actual: actual.id,
    category: actual.category,
    ...(item.target.note && { note: item.target.note }),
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
    steps: steps.length,
    attempts: Math.max(0, ...Tally.of(steps, ({ path, id, sample }) => JSON.stringify([path, id, sample])).values()),
    engine: steps.find(({ engine }) => engine !== "local")?.engine ?? "local",
    asked: allSteps.some(({ tokens }) => tokens !== undefined),
    fallbacks: steps.flatMap(({ id, fallback }) => (fallback === null ? [] : `${id}: ${fallback}`)),
    mended: steps.flatMap(({ mended = [] }) => mended),
    notices: [
      ...notices,
      ...attempt.reflections.flatMap(({ fallback }) =>
        fallback === null ? [] : `A lesson was written locally: ${fallback}`,
      ),
    ],
    error: attempt.error,
    tokens: sum(allSteps.map(({ tokens = 0 }) => tokens)),
    ...(spent.length > 0 && { spent }),
    elapsedMs: attempt.elapsedMs && rounded(attempt.elapsedMs, 2),
    learned: attempt.lessons.map(logged),
  };
}
