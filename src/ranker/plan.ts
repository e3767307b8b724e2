import { best } from "../collections/sorted.ts";
import { type Categories, type Expectation, leftOver, type RecalledLesson } from "../domain/decisions.ts";
import { promiseOf, type QueryEvidence } from "./evidence/query-evidence.ts";
import { adjustmentsOf } from "./lessons.ts";
import { categoryChances } from "./ranker.ts";

/** The likeliest `count` categories once each has been multiplied by its weight. One that has a weight joins the list. */
export function reweighted(categories: Categories, weights: Map<string, number>, count: number): Categories {
  const chanceOf = categoryChances(categories);
  const names = new Set([...categories.map(({ category }) => category), ...weights.keys()]);
  const before = [...names].map((category) => ({ category, probability: chanceOf(category) }));
  const weighted = before.map(({ category, probability }) => probability * (weights.get(category) ?? 1));
  const total = weighted.reduce((sum, weight) => sum + weight, leftOver(before));
  const after = before.map(({ category }, at) => ({ category, probability: weighted[at]! / total }));
  return best(after, count, ({ probability }) => probability);
}

/** ZHMF eq. 1: likely categories, corrected by activity lessons. */
export function correctPlan(
  categories: Categories,
  lessons: RecalledLesson[],
  lessonWeight: number,
  count: number,
): Categories {
  const weights = [...adjustmentsOf(lessons)].map(
    ([category, amount]) => [category, Math.exp(lessonWeight * amount)] as const,
  );
  return reweighted(categories, new Map(weights), count);
}

const USUAL_CATEGORIES = 20;

/** What stands in for an intention: the shares of the user's own visits, the recent and timely counting most. */
export function usualExpectation({ habits }: QueryEvidence): Expectation {
  const shares = Array.from(habits.categories, ([category, habit]) => ({
    category,
    probability: 0.9 * promiseOf(habit, habits),
  }));
  return {
    categories: best(shares, USUAL_CATEGORIES, ({ probability }) => probability),
    newPlaceProbability: (habits.places.size + 1) / (habits.stops.length + 2),
  };
}
