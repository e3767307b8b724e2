import { best } from "../collections/sorted.ts";
import { type Categories, type Expectation, leftOver, type RecalledLesson } from "../domain/decisions.ts";
import { promiseOf, type QueryEvidence } from "./evidence/query-evidence.ts";
import { adjustmentsOf } from "./lessons.ts";
import { categoryChances } from "./ranker.ts";

/** ZHMF eq. 1: likely categories, corrected by activity lessons. A category that a lesson names joins the list. */
export function correctPlan(
  categories: Categories,
  lessons: RecalledLesson[],
  lessonWeight: number,
  count: number,
): Categories {
  const chanceOf = categoryChances(categories);
  const adjustments = adjustmentsOf(lessons);
  const names = new Set([...categories.map(({ category }) => category), ...lessons.map(({ actual }) => actual)]);
  const before = [...names].map((category) => ({ category, probability: chanceOf(category) }));
  const weights = before.map(
    ({ category, probability }) => probability * Math.exp(lessonWeight * adjustments.count(category)),
  );
  const total = weights.reduce((sum, weight) => sum + weight, leftOver(before));
  const after = before.map(({ category }, at) => ({ category, probability: weights[at]! / total }));
  return best(after, count, ({ probability }) => probability);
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
