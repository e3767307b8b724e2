import { best } from "../collections/sorted.ts";
import { type Categories, leftOver, type RecalledLesson } from "../domain/decisions.ts";
import { pushesOf } from "./lessons.ts";
import { categoryChances } from "./ranker.ts";

/** ZHMF eq. 1: likely categories, corrected by activity lessons. A category that a lesson names joins the list. */
export function correctPlan(
  categories: Categories,
  lessons: RecalledLesson[],
  pull: number,
  count: number,
): Categories {
  const chanceOf = categoryChances(categories);
  const pushes = pushesOf(lessons);
  const names = new Set([...categories.map(({ category }) => category), ...lessons.map(({ actual }) => actual)]);
  const before = [...names].map((category) => ({ category, probability: chanceOf(category) }));
  const weights = before.map(({ category, probability }) => probability * Math.exp(pull * pushes.count(category)));
  const total = weights.reduce((sum, weight) => sum + weight, leftOver(before));
  const after = before.map(({ category }, at) => ({ category, probability: weights[at]! / total }));
  return best(after, count, ({ probability }) => probability);
}
