import { best } from "../../collections/sorted.ts";
import type { Place } from "../../domain/view.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import { type Choice, RULED_OUT } from "../neural/choice.ts";
import { type NetworkShape, scoreChoice, softmax } from "../neural/choice-network.ts";
import type { Params } from "../neural/tensors.ts";
import { describeOptions, OPTION_WIDTH, STAY_CONTEXT_WIDTH } from "./features.ts";
import { type Moves, movesOf, reachPenalty } from "./moves.ts";
import { stayReasonFrom } from "./reasons.ts";

// The ranker learned from check-ins, which have no ends. Where stays do, this second stage corrects its leaders.

/** The ranker's best places, and a first row for all the others. */
const ROWS = 16;
const LEAST_PROBABILITY = 1e-6;

export const STAY_SHAPE: NetworkShape = {
  features: OPTION_WIDTH,
  context: STAY_CONTEXT_WIDTH,
  hidden: [32, 16],
  outputs: 1,
};

/** `scores` are the ranker's: one for "somewhere else", then one for each place of the pool. */
export function poseStays(moves: Moves, { now }: QueryEvidence, pool: Place[], scores: ArrayLike<number>) {
  const probabilities = softmax([
    scores[0]!,
    ...pool.map((place, at) => scores[at + 1]! - reachPenalty(moves.present, place)),
  ]);
  const leaders = best(pool.keys(), ROWS - 1, (at) => probabilities[at + 1]!);
  const led = leaders.map((at) => ({ place: pool[at], probability: probabilities[at + 1]! }));
  const rest = { place: undefined, probability: 1 - led.reduce((sum, { probability }) => sum + probability, 0) };
  const chances = [rest, ...led].map((one) => ({ ...one, probability: Math.max(LEAST_PROBABILITY, one.probability) }));
  const { rows, context, gains } = describeOptions(moves, now, chances, ROWS);
  const priors = new Float32Array(ROWS).fill(RULED_OUT);
  priors.set(chances.map(({ probability }, row) => Math.log(probability) + gains[row]!));
  const choice: Choice = { rowCount: ROWS, rows, context, priors };
  return {
    choice,
    chances,
    rowOf: (place: Place) =>
      Math.max(
        0,
        chances.findIndex((one) => one.place === place),
      ),
  };
}

/**
 * Corrects the ranker's scores, in place, by how long the user stayed, when they left and how far they could have come.
 * Returns the reason for each place. With no ends known it changes nothing. `fitted` is null before a fit.
 */
export function weighStays(
  fitted: Params | null,
  evidence: QueryEvidence,
  pool: Place[],
  scores: Float32Array,
  onlyNew: boolean,
): (place: Place) => string | undefined {
  const moves = movesOf(evidence);
  if (!moves) return () => undefined;
  // Past moves say nothing of places that the user has never been to.
  if (!onlyNew) {
    const { choice, chances, rowOf } = poseStays(moves, evidence, pool, scores);
    const staged = fitted ? scoreChoice(fitted, choice) : choice.priors;
    const gainOf = (row: number) => staged[row]! - Math.log(chances[row]!.probability);
    scores[0]! += gainOf(0);
    for (const [at, place] of pool.entries()) scores[at + 1]! += gainOf(rowOf(place));
  }
  for (const [at, place] of pool.entries()) scores[at + 1]! -= reachPenalty(moves.present, place);
  return stayReasonFrom(moves, evidence.now.leftMs !== null);
}
