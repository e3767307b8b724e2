import { best } from "../collections/sorted.ts";
import type { Intention, Ranking, RecalledLesson } from "../domain/decisions.ts";
import type { Query } from "../domain/query.ts";
import type { Place } from "../domain/view.ts";
import type { Situation } from "./evidence/situation.ts";
import { PLACE_FEATURES } from "./features/places.ts";
import { reasonsFrom } from "./features/reasons.ts";
import { inferIntention } from "./intention-model.ts";
import { pushesOf } from "./lessons.ts";
import type { LocalModel } from "./local-model.ts";
import { scoreChoice, softmax } from "./neural/choice-network.ts";
import { type Guidance, logChances, PLAN_WEIGHT, poseRanking, type RankingQuestion } from "./ranker.ts";

/** A category at least this likely should have a place in the pool. */
const MUST_MEET = 0.1;

export interface Selection extends Guidance, Pick<Query, "top"> {
  lessons: RecalledLesson[];
  /** Evidence from outside the network, added to a place's score. */
  pushOf?: (place: Place) => number;
}

/**
 * The ranker has read much the same evidence as the intention network, so that network's opinion counts only in part.
 * Whatever a lesson, a chat model or a person has changed since is news to it, and counts in full.
 */
function departuresOf({ candidates, planned }: RankingQuestion, plan: Guidance, infer: () => Intention): number[] {
  if (plan.categories.length === 0) return [];
  const own = infer();
  const expected = logChances(candidates, {
    categories: own.categories,
    newPlaceProbability: plan.newPlaceProbability === null ? null : own.newPlaceProbability,
  });
  return planned.map((logChance, option) => (1 - PLAN_WEIGHT) * (logChance - expected[option]!));
}

/** Ranks a pool of places with the local network, corrected by location lessons. */
export function selectPlaces(model: LocalModel, situation: Situation, selection: Selection): Ranking {
  const { lessons, pushOf } = selection;
  const taught = lessons.flatMap(({ actual }) => situation.present.view.place(actual) ?? []);
  const include = [...taught, ...(selection.include ?? [])];
  const question = poseRanking(situation, { ...selection, include, wide: selection.wide || selection.onlyNew });
  const { candidates } = question;
  const departures = departuresOf(question, selection, () =>
    inferIntention(model.intention, situation, selection.profile),
  );
  const scores = scoreChoice(model.ranker, question.choice).map(
    (score, option) => score / model.temperature + (departures[option] ?? 0),
  );
  const pushes = pushesOf(lessons);
  candidates.forEach(({ place }, at) => {
    scores[at + 1]! += model.lessonPull.location * pushes.count(place.id) + (pushOf?.(place) ?? 0);
  });
  const probabilities = softmax(scores);

  const reasonsFor = reasonsFrom(PLACE_FEATURES, situation);
  const places = best(candidates.keys(), selection.top, (at) => scores[at + 1]!).map((at) => {
    const { id } = candidates[at]!.place;
    const reasons = reasonsFor(candidates[at]!);
    if (pushes.count(id) > 0) reasons.push("a lesson from a miss in a similar situation");
    return { id, probability: probabilities[at + 1]!, reasons };
  });
  const unmet = selection.categories
    .filter(({ probability }) => probability >= MUST_MEET)
    .map(({ category }) => category)
    .filter((category) => !candidates.some(({ place }) => place.category === category));
  const pool = candidates.map(({ place }) => place.id);
  return { places, pool, poolSize: pool.length, outsidePool: probabilities[0]!, unmet, lessons };
}
