import { seededRandom, shuffled } from "../../collections/random.ts";
import { WhitherError } from "../../domain/errors.ts";
import { counted, formatCount } from "../../domain/wording.ts";
import { leaderOf, type Objective, type Outcome, preferred, type Standing, standingOf } from "./standings.ts";
import { survivorsOf } from "./survivors.ts";

const HOLDOUT_SHARE = 0.3;
/** The race's choice, its strongest rival and the starting point. */
const FINALISTS = 3;
/** About as many as run the last round. */
const LAST_ROUND = 4;

/** A fifteenth of what scoring every candidate on every case takes, and for a small grid what 45 candidates get. */
export const usualBudget = (candidates: number, cases: number) => Math.floor((Math.max(candidates, 45) * cases) / 15);

export interface RaceOptions extends Objective {
  candidates: number;
  /** The user of each case, or its day where there is one user. */
  clusters: string[];
  /** The most pairs of a candidate and a case to score. */
  budget: number;
  seed: number;
  /** Each candidate's outcome on each case. It is asked again for pairs that it has already scored. */
  score(candidates: number[], cases: number[]): Promise<Outcome[][]>;
  onRound?(candidates: number, cases: number): void;
}

export interface Race {
  /** Every candidate, on the cases that it ran before it was dropped. */
  standings: Standing[];
  /** On the held-out cases alone, with the starting point first. */
  finalists: Standing[];
  /** Undefined if no finalist is within the caps. */
  winner: number | undefined;
  predictions: number;
}

/**
 * Successive halving on shuffled cases, with the budget spread evenly over the rounds. It knows nothing of topologies,
 * and depends only on the outcomes and the seed, so running it again over stored outcomes resumes it.
 */
export async function race(options: RaceOptions): Promise<Race> {
  const { clusters, budget, seed, score } = options;
  const random = seededRandom(seed);
  const order = shuffled(clusters.keys(), random);
  const holdout = order.splice(0, Math.floor(HOLDOUT_SHARE * Math.min(order.length, budget / FINALISTS)));
  let left = budget - FINALISTS * holdout.length;
  if (holdout.length < 2 || left < 2 * options.candidates) {
    const cause = `${counted(clusters.length, "validation case")} and ${counted(budget, "prediction")} are too few to race ${formatCount(options.candidates)} candidates.`;
    throw new WhitherError(
      "invalid-input",
      cause,
      "Give a longer history or more --predictions, or use `whither sweep`.",
    );
  }
  async function standingsOn(candidates: number[], cases: number[]): Promise<Standing[]> {
    const own = cases.map((index) => clusters[index]!);
    const outcomes = await score(candidates, cases);
    return candidates.map((candidate, at) => standingOf(candidate, outcomes[at]!, own, options));
  }

  const standings: Standing[] = [];
  let running = [...Array(options.candidates).keys()];
  let last: Standing[] = [];
  let seen = 0;
  for (;;) {
    const rounds = 1 + Math.max(0, Math.round(Math.log2(running.length / LAST_ROUND)));
    const more = Math.min(order.length - seen, Math.max(1, Math.floor(left / rounds / running.length)));
    seen += more;
    left -= more * running.length;
    options.onRound?.(running.length, seen);
    last = await standingsOn(running, order.slice(0, seen));
    for (const standing of last) standings[standing.candidate] = standing;
    if (rounds === 1 || seen === order.length) break;
    last = survivorsOf(last, Math.ceil(running.length / 2), random);
    running = last.map(({ candidate }) => candidate);
    if (running.length === 1 || left < running.length) break;
  }

  const choice = preferred(last);
  const rival = leaderOf(last.filter((one) => one !== choice && one.candidate !== 0 && one.withinCaps === "yes"));
  const hopefuls = [choice, rival].flatMap((standing) => standing?.candidate ?? []);
  const finalists = [...new Set([0, ...hopefuls])];
  const heldOut = await standingsOn(finalists, holdout);
  // The held-out cases can only hand the win back to the starting point, or a cap to the rival: picking the best on
  // them would flatter their figure too.
  const overall = await standingsOn(finalists, [...order.slice(0, seen), ...holdout]);
  const hopeful = hopefuls
    .map((one) => overall[finalists.indexOf(one)]!)
    .find(({ withinCaps }) => withinCaps === "yes");
  const winner = preferred([overall[0]!, ...(hopeful ? [hopeful] : [])])?.candidate;
  const predictions = [...standings, ...heldOut].reduce((count, { outcomes }) => count + outcomes.length, 0);
  return { standings, finalists: heldOut, winner, predictions };
}
