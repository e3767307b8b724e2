import type { Intention, Ranking, RecalledLesson } from "../core/decisions.ts";
import type { Query } from "../core/query.ts";
import { best } from "../core/sorted.ts";
import type { Place } from "../core/view.ts";
import type { Situation } from "./evidence/situation.ts";
import { PLACE_FEATURES, type PlaceCandidate } from "./features/places.ts";
import { reasonsFrom } from "./features/reasons.ts";
import { inferIntention } from "./intention-model.ts";
import { pushesOf } from "./lessons.ts";
import type { LocalModel } from "./local-model.ts";
import { RULED_OUT } from "./neural/choice.ts";
import { scoreChoice, softmax } from "./neural/choice-network.ts";
import { visitedBy } from "./pool.ts";
import { type Guidance, logChances, PLAN_WEIGHT, poseRanking } from "./ranker.ts";

/** A category at least this likely should have a place in the pool. */
const MUST_MEET = 0.1;

export interface Selection extends Guidance, Pick<Query, "top" | "onlyNew"> {
  lessons: RecalledLesson[];
  /** Evidence from outside the network, added to a place's score. */
  pushOf?: (place: Place) => number;
}

/**
 * The ranker has read much the same evidence as the intention network, so that network's opinion counts only in part.
 * Whatever a lesson, a chat model or a person has changed since is news to it, and counts in full.
 */
function departuresOf(candidates: PlaceCandidate[], plan: Guidance, infer: () => Intention): number[] {
  if (plan.categories.length === 0) return [];
  const own = infer();
  const expected = logChances(candidates, {
    categories: own.categories,
    newPlaceProbability: plan.newPlaceProbability === null ? null : own.newPlaceProbability,
  });
  return logChances(candidates, plan).map((planned, option) => (1 - PLAN_WEIGHT) * (planned - expected[option]!));
}

/** Ranks a pool of places with the local network, corrected by location lessons. */
export function selectPlaces(model: LocalModel, situation: Situation, selection: Selection): Ranking {
  const { lessons, onlyNew } = selection;
  const taught = lessons.flatMap(({ actual }) => situation.present.view.place(actual) ?? []);
  const include = [...taught, ...(selection.include ?? [])];
  const { candidates, choice } = poseRanking(situation, { ...selection, include, wide: selection.wide || onlyNew });
  const departures = departuresOf(candidates, selection, () =>
    inferIntention(model.intention, situation, selection.profile),
  );
  const scores = scoreChoice(model.ranker, choice).map(
    (score, option) => score / model.temperature + (departures[option] ?? 0),
  );

  const pushes = pushesOf(lessons);
  const isExcluded = onlyNew ? visitedBy(situation) : () => false;
  const allowed = candidates.flatMap((candidate, at) => {
    const excluded = isExcluded(candidate.place);
    const push =
      model.lessonPull.location * pushes.count(candidate.place.id) + (selection.pushOf?.(candidate.place) ?? 0);
    scores[at + 1]! += excluded ? RULED_OUT : push;
    return excluded ? [] : [{ candidate, option: at + 1 }];
  });
  const probabilities = softmax(scores);

  const reasonsFor = reasonsFrom(PLACE_FEATURES, situation);
  const places = best(allowed, selection.top, ({ option }) => scores[option]!).map(({ candidate, option }) => {
    const { id } = candidate.place;
    const reasons = reasonsFor(candidate);
    if (pushes.count(id) > 0) reasons.push("a lesson from a miss in a similar situation");
    return { id, probability: probabilities[option]!, reasons };
  });
  const unmet = selection.categories
    .filter(
      ({ category, probability }) =>
        probability >= MUST_MEET && !allowed.some(({ candidate }) => candidate.place.category === category),
    )
    .map(({ category }) => category);
  const pool = allowed.map(({ candidate }) => candidate.place.id);
  return { places, pool, poolSize: allowed.length, outsidePool: probabilities[0]!, unmet, lessons };
}
