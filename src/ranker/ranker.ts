import { type Categories, type Expectation, leftOver, type Profile } from "../domain/decisions.ts";
import type { Place } from "../domain/view.ts";
import type { QueryEvidence } from "./evidence/query-evidence.ts";
import { CONTEXT_WIDTH, contextRow } from "./features/context.ts";
import { describePlaces, PLACE_FEATURES, type PlaceCandidate } from "./features/places.ts";
import { rowsOf, rowWidth } from "./features/rows.ts";
import { attendedVisits, VISIT_WIDTH } from "./features/visits.ts";
import { type Choice, RULED_OUT } from "./neural/choice.ts";
import type { NetworkShape } from "./neural/choice-network.ts";
import { POOL_SIZES } from "./pool.ts";

export const RANKER_SHAPE: NetworkShape = {
  features: rowWidth(PLACE_FEATURES),
  context: CONTEXT_WIDTH,
  visitFeatures: VISIT_WIDTH,
  hidden: [96, 64],
  outputs: 1,
};

/** What the network is told beside its candidates. */
export interface Guidance {
  profile: Profile | null;
  /** The category network's answer. The ranker was trained with it, and without. */
  expected: Expectation | undefined;
  onlyNew: boolean;
}

/** ZHMF eq. 2: the expected probabilities, raised to this power, multiply the network's. */
const PLAN_WEIGHT = 0.25;
const LEAST_PROBABILITY = 1e-4;
/** The probability that a plan leaves unlisted is taken to be spread over this many categories. */
const UNLISTED_CATEGORIES = 30;

export function categoryChances(categories: Categories): (category: string) => number {
  const listed = new Map(categories.map(({ category, probability }) => [category, probability]));
  const unlisted = leftOver(categories) / UNLISTED_CATEGORIES;
  return (category) => Math.max(LEAST_PROBABILITY, listed.get(category) ?? unlisted);
}

/** The log-probability that is expected of each option's kind: its category, and whether it is new to the user. */
export function logChances(candidates: PlaceCandidate[], { categories, newPlaceProbability }: Expectation): number[] {
  const chanceOf = categoryChances(categories);
  const exploring = Math.max(LEAST_PROBABILITY, newPlaceProbability);
  const returning = Math.max(LEAST_PROBABILITY, 1 - exploring);
  const chances = candidates.map(({ place, habit }) => chanceOf(place.category) * (habit ? returning : exploring));
  return [exploring, ...chances].map(Math.log);
}

export interface RankingQuestion {
  /** Candidate `n` is option `n + 1`; option 0 is "somewhere else". */
  candidates: PlaceCandidate[];
  choice: Choice;
}

/** The network is compiled for each number of rows, so pools are padded to a multiple of this. */
const ROWS = 1 + POOL_SIZES.usual.total;

export function poseRanking(
  evidence: QueryEvidence,
  pool: Place[],
  { profile, expected, onlyNew }: Guidance,
  rowCount = ROWS * Math.ceil((1 + pool.length) / ROWS),
): RankingQuestion {
  const candidates = describePlaces(pool, evidence, profile);
  const rows = rowsOf(candidates, PLACE_FEATURES, evidence, rowCount);
  const planned = expected !== undefined && expected.categories.length > 0;
  const context = contextRow(evidence, { planned, wide: rowCount > ROWS, onlyNew });
  const priors = new Float32Array(rowCount).fill(RULED_OUT, pool.length + 1);
  if (planned) priors.set(logChances(candidates, expected).map((logChance) => PLAN_WEIGHT * logChance));
  return {
    candidates,
    choice: { rowCount, rows, context, priors, attended: attendedVisits(pool, evidence, rowCount) },
  };
}

export function optionOf({ candidates }: RankingQuestion, actual: Place): number {
  return candidates.findIndex(({ place }) => place === actual) + 1;
}
