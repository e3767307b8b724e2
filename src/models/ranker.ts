import { type Categories, leftOver, type Profile } from "../core/decisions.ts";
import type { Place } from "../core/view.ts";
import type { Situation } from "./evidence/situation.ts";
import { CONTEXT_WIDTH, contextRow } from "./features/context.ts";
import { describePlaces, PLACE_FEATURES, type PlaceCandidate } from "./features/places.ts";
import { rowsOf, rowWidth } from "./features/rows.ts";
import { type Choice, type NetworkShape, RULED_OUT } from "./neural/choice-network.ts";
import { buildPool, POOL_SIZES, type PoolRequest } from "./pool.ts";

export const RANKER_SHAPE: NetworkShape = {
  features: rowWidth(PLACE_FEATURES),
  context: CONTEXT_WIDTH,
  hidden: [64, 32],
  outputs: 1,
};

/** What the earlier agents decided. */
export interface Guidance extends PoolRequest {
  profile: Profile | null;
  newPlaceProbability: number | null;
}

/** The power to which the plan's probabilities are raised before they multiply the network's. */
const PLAN_WEIGHT = 0.5;
const LEAST_PROBABILITY = 1e-4;
/** The probability that a plan leaves unlisted is taken to be spread over this many categories. */
const UNLISTED_CATEGORIES = 30;

export function categoryChances(categories: Categories): (category: string) => number {
  const listed = new Map(categories.map(({ category, probability }) => [category, probability]));
  const unlisted = leftOver(categories) / UNLISTED_CATEGORIES;
  return (category) => Math.max(LEAST_PROBABILITY, listed.get(category) ?? unlisted);
}

/**
 * ZHMF eq. 2: places given the plan. The plan is a prior and not an input, so the network cannot learn to ignore it,
 * and an edit to the intention always moves the ranking.
 */
function priorsOf(candidates: PlaceCandidate[], { categories, newPlaceProbability }: Guidance, rowCount: number) {
  const priors = new Float32Array(rowCount).fill(RULED_OUT, candidates.length + 1);
  if (categories.length === 0) return priors;
  const chanceOf = categoryChances(categories);
  const exploring = Math.max(LEAST_PROBABILITY, newPlaceProbability ?? 0.3);
  const returning = Math.max(LEAST_PROBABILITY, 1 - exploring);
  priors[0] = PLAN_WEIGHT * Math.log(exploring);
  candidates.forEach(({ place, habit }, at) => {
    priors[at + 1] = PLAN_WEIGHT * Math.log(chanceOf(place.category) * (habit ? returning : exploring));
  });
  return priors;
}

export interface RankingQuestion {
  /** Candidate `n` is option `n + 1`; option 0 is "somewhere else". */
  candidates: PlaceCandidate[];
  choice: Choice;
}

export function poseRanking(situation: Situation, guidance: Guidance): RankingQuestion {
  const rowCount = 1 + POOL_SIZES[guidance.wide ? "wide" : "usual"].total;
  const candidates = describePlaces(buildPool(situation, guidance), situation, guidance.profile);
  const rows = rowsOf(candidates, PLACE_FEATURES, situation, rowCount);
  const context = contextRow(situation, { planned: guidance.categories.length > 0, wide: guidance.wide });
  return { candidates, choice: { rowCount, rows, context, priors: priorsOf(candidates, guidance, rowCount) } };
}

export function optionOf({ candidates }: RankingQuestion, actual: Place): number {
  return candidates.findIndex(({ place }) => place === actual) + 1;
}
