import { type Categories, leftOver, type Profile } from "../domain/decisions.ts";
import type { Place } from "../domain/view.ts";
import type { Situation } from "./evidence/situation.ts";
import { CONTEXT_WIDTH, contextRow } from "./features/context.ts";
import { describePlaces, PLACE_FEATURES, type PlaceCandidate } from "./features/places.ts";
import { rowsOf, rowWidth } from "./features/rows.ts";
import { attendedVisits, VISIT_WIDTH } from "./features/visits.ts";
import { type Choice, RULED_OUT } from "./neural/choice.ts";
import type { NetworkShape } from "./neural/choice-network.ts";
import { buildPool, type PoolRequest, poolSizeOf } from "./pool.ts";

export const RANKER_SHAPE: NetworkShape = {
  features: rowWidth(PLACE_FEATURES),
  context: CONTEXT_WIDTH,
  visitFeatures: VISIT_WIDTH,
  hidden: [96, 64],
  outputs: 1,
};

/** What the earlier agents decided. */
export interface Guidance extends PoolRequest {
  profile: Profile | null;
  newPlaceProbability: number | null;
}

/** ZHMF eq. 2: the plan's probabilities, raised to this power, multiply the network's. */
export const PLAN_WEIGHT = 0.25;
const LEAST_PROBABILITY = 1e-4;
/** The probability that a plan leaves unlisted is taken to be spread over this many categories. */
const UNLISTED_CATEGORIES = 30;

export function categoryChances(categories: Categories): (category: string) => number {
  const listed = new Map(categories.map(({ category, probability }) => [category, probability]));
  const unlisted = leftOver(categories) / UNLISTED_CATEGORIES;
  return (category) => Math.max(LEAST_PROBABILITY, listed.get(category) ?? unlisted);
}

/** The log-probability that a plan gives each option's kind: its category, and whether it is new to the user. */
export function logChances(candidates: PlaceCandidate[], plan: Pick<Guidance, "categories" | "newPlaceProbability">) {
  if (plan.categories.length === 0) return [0, ...candidates.map(() => 0)];
  const chanceOf = categoryChances(plan.categories);
  const exploring = Math.max(LEAST_PROBABILITY, plan.newPlaceProbability ?? 0.3);
  const returning = Math.max(LEAST_PROBABILITY, 1 - exploring);
  const chances = candidates.map(({ place, habit }) => chanceOf(place.category) * (habit ? returning : exploring));
  return [exploring, ...chances].map(Math.log);
}

export interface RankingQuestion {
  /** Candidate `n` is option `n + 1`; option 0 is "somewhere else". */
  candidates: PlaceCandidate[];
  choice: Choice;
  /** Each option's log-probability under the plan. */
  planned: number[];
}

export function poseRanking(situation: Situation, guidance: Guidance): RankingQuestion {
  const rowCount = 1 + poolSizeOf(guidance).total;
  const pool = buildPool(situation, guidance);
  const candidates = describePlaces(pool, situation, guidance.profile);
  const rows = rowsOf(candidates, PLACE_FEATURES, situation, rowCount);
  const context = contextRow(situation, {
    planned: guidance.categories.length > 0,
    wide: guidance.wide,
    onlyNew: guidance.onlyNew,
  });
  const priors = new Float32Array(rowCount).fill(RULED_OUT, pool.length + 1);
  const planned = logChances(candidates, guidance);
  priors.set(planned.map((logChance) => PLAN_WEIGHT * logChance));
  return {
    candidates,
    planned,
    choice: { rowCount, rows, context, priors, attended: attendedVisits(pool, situation, rowCount) },
  };
}

export function optionOf({ candidates }: RankingQuestion, actual: Place): number {
  return candidates.findIndex(({ place }) => place === actual) + 1;
}
