import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { best } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import type { RecalledLesson } from "../domain/decisions.ts";
import type { Lesson, LessonQuery } from "../domain/lesson.ts";
import type { QueryTime } from "./evidence/query-time.ts";

/** Below this cosine, two situations have too little in common for a lesson to carry over. */
export const MIN_SIMILARITY = 0.5;

const NAME_WIDTH = 16;
const WEIGHTS = [0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1];

/** A fixed direction for a name. Those of different names are nearly at right angles. */
const directions = new LRUCache<string, number[]>({
  max: 50_000,
  memoMethod: (name) =>
    [...createHash("sha256").update(name).digest().subarray(0, NAME_WIDTH)].map((byte) => byte - 127.5),
});

const circle = (angle: number) => [Math.cos(angle), Math.sin(angle)];

/** Joins parts so that the cosine of two results is the weighted sum of the cosines of their parts. */
function joinParts(parts: [weight: number, values: number[]][]): number[] {
  const total = parts.reduce((sum, [weight]) => sum + weight, 0);
  const vector: number[] = [];
  for (const [weight, values] of parts) {
    const scale = Math.sqrt(weight / total) / Math.hypot(...values);
    for (const value of values) vector.push(Math.fround(value * scale));
  }
  return vector;
}

/**
 * The keyless embedding of a situation: time of day, kind of day, gap and last category. The last place joins in for
 * location lessons alone, because activity lessons are shared.
 */
export function situationKey(now: QueryTime, level: Lesson["level"]): Pick<LessonQuery, "embedder" | "vector"> {
  const angle = (now.hour / 12) * Math.PI;
  const place = now.last?.place;
  const parts: [number, number[]][] = [
    [0.55, [...circle(angle), ...circle(2 * angle), ...circle(3 * angle)]],
    [0.1, now.weekend ? [0, 1] : [1, 0]],
    [0.1, circle(Math.min(Math.PI / 2, Math.log1p(now.gapHours) / 2))],
    [level === "activity" ? 0.35 : 0.1, directions.memo(place?.category ?? "")],
  ];
  if (level === "location") parts.push([0.15, directions.memo(place?.id ?? "")]);
  return { embedder: now.timed ? "situation" : "situation-untimed", vector: joinParts(parts) };
}

/** How lessons move each category or place: towards what happened, and away from what was wrongly predicted. */
export function adjustmentsOf(lessons: readonly RecalledLesson[]): Tally<string> {
  const adjustments = new Tally<string>();
  for (const { actual, predicted, similarity, surprise } of lessons) {
    const strength = (surprise * Math.max(0, similarity - MIN_SIMILARITY)) / (1 - MIN_SIMILARITY);
    adjustments.add(actual, strength);
    adjustments.add(predicted, -strength / 2);
  }
  return adjustments;
}

/** A decision that lessons moved, and how it turned out. */
export interface LessonTrial {
  probabilities: Map<string, number>;
  lessons: RecalledLesson[];
  actual: string;
}

/** The weight under which the outcomes would have been likeliest, given trials that were made with `usedWeight`. */
export function likeliestLessonWeight(trials: readonly LessonTrial[], usedWeight: number): number {
  const logLikelihood = (weight: number) => {
    let sum = 0;
    for (const { probabilities, lessons, actual } of trials) {
      let mass = 1;
      for (const [key, adjustment] of adjustmentsOf(lessons)) {
        mass += (probabilities.get(key) ?? 0) * Math.expm1((weight - usedWeight) * adjustment);
        if (key === actual && probabilities.has(key)) sum += (weight - usedWeight) * adjustment;
      }
      sum -= Math.log(mass);
    }
    // A prior around the weight in use, so that a handful of trials cannot swing it.
    return sum - 20 * (weight - usedWeight) ** 2;
  };
  return best(WEIGHTS, 1, logLikelihood)[0]!;
}
