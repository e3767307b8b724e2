import type { Observation } from "../../graphs/feedback-graph.ts";
import type { Categories, Step } from "../domain/decisions.ts";
import { labelOf, type Prediction } from "../domain/prediction.ts";
import { formatClock, formatInstant, MINUTE_MS } from "../domain/time.ts";
import { formatPercent } from "../domain/wording.ts";

const BAR_WIDTH = 10;

export function describeCategories(categories: Categories): string {
  return categories
    .slice(0, 4)
    .map(({ category, probability }) => `${category} ${formatPercent(probability)}`)
    .join(" · ");
}

function describeTime({ at, offsetMin }: Prediction): string {
  if (at === null) return "the next visit, whenever it comes";
  const atMs = Date.parse(at);
  return `${formatClock({ atMs, offsetMin })} on ${formatInstant(atMs + offsetMin * MINUTE_MS).slice(0, 10)}, local time`;
}

function describeMishaps({ agent, fallback, mended = [] }: Step): string[] {
  return [
    ...(fallback ? [`Note: ${agent} fell back to local: ${fallback}`] : []),
    ...(mended.length > 0 ? [`Note: ${agent}'s reply was mended: ${mended.join("; ")}`] : []),
  ];
}

export function describePrediction(prediction: Prediction): string {
  const { user, topology, steps, places, intention, notices, onlyNew } = prediction;
  const engines = [...new Set(steps.map(({ engine }) => engine))].join(" and ");
  const share = (probability: number) =>
    `${formatPercent(probability).padStart(4)} ${"█".repeat(Math.round(probability * BAR_WIDTH)).padEnd(BAR_WIDTH, "·")}`;
  const lines = places.flatMap((place, at) => [
    `${String(at + 1).padStart(3)}. ${share(place.probability)} ${labelOf(place)}${place.name ? ` [${place.id}]` : ""}`,
    ...(place.reasons.length > 0 ? [`${" ".repeat(21)}${place.reasons.join("; ")}`] : []),
  ]);
  return [
    `User ${user}, ${describeTime(prediction)} (topology ${topology}, ${engines} engine)`,
    intention.summary,
    ...(onlyNew ? ["If it is a new place:"] : []),
    ...lines,
    `     ${share(prediction.elsewhereProbability)} somewhere else`,
    ...steps.flatMap(describeMishaps),
    ...notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

export function describeObservation({ recorded, rank, lessons, steps }: Observation): string {
  const verdict = rank === 1 ? "A hit." : `A miss: the place was ${rank ? `ranked ${rank}` : "not listed"}.`;
  return [
    `${recorded ? "Recorded." : "Already recorded."} ${verdict}`,
    ...lessons.map(({ level, text }) => `  ${level} lesson: ${text}`),
    ...steps.flatMap(describeMishaps),
  ].join("\n");
}
