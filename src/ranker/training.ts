import { setImmediate } from "node:timers/promises";
import { type Random, shuffled } from "../collections/random.ts";
import type { Progress } from "../domain/fitted.ts";
import type { Place, Stop, View } from "../domain/view.ts";
import { HABIT_WINDOW } from "./evidence/habits.ts";
import { evidenceOf, type QueryEvidence } from "./evidence/query-evidence.ts";
import { walkBack } from "./evidence/snapshot.ts";
import { INTENTION_SHAPE, intentionOptionOf, poseIntention, weighIntention } from "./intention-model.ts";
import type { Networks } from "./local-model.ts";
import { Adam, rateAt } from "./neural/adam.ts";
import { ChoiceBatch, type Example } from "./neural/choice.ts";
import { choiceLoss, initialParams } from "./neural/choice-network.ts";
import type { Params } from "./neural/tensors.ts";
import { peerOptionsSchema } from "./peers.ts";
import { buildPool, POOL_SIZES } from "./pool.ts";
import { buildProfile } from "./profile.ts";
import { optionOf, poseRanking, RANKER_SHAPE } from "./ranker.ts";

/** A visit to learn from, with the history that it belongs to. Its features see only what came before it. */
export interface TrainingCase {
  view: View;
  stop: Stop;
  /** Put as `--new` puts it. Only a first visit can be. */
  onlyNew?: boolean;
}

/** How a case is put. Training varies it, so that one set of weights serves every kind of query and topology. */
export interface Framing {
  /** With its time, or without: at the end of the visit before, or at its start. */
  asked: "timed" | "leaving" | "staying";
  profiled: boolean;
  planned: boolean;
  wide: boolean;
}

export const USUAL_FRAMING: Framing = { asked: "timed", profiled: true, planned: true, wide: false };

/** Cases are shuffled in runs. Neighbours in time read the same parts of the history, which are then in the cache. */
const RUN = 8;
/** The share of first visits that are shown a second time, among unvisited places alone. */
const EXPLORED_SHARE = 0.6;
const WEIGHT_DECAY = 0.08;
const PEERS = peerOptionsSchema.parse({});

function evidenceBefore({ view, stop }: TrainingCase, asked: Framing["asked"]): QueryEvidence {
  const timed = asked === "timed";
  const { user, offsetMin } = stop;
  const earlier = view.before(stop.atMs);
  const last = earlier.visitsBy(user).at(-1);
  // With the time hidden, the view ends at the last visit: other people's later visits would give the time away.
  const cutoffMs =
    timed || !last ? stop.atMs : Math.max(last.atMs + 1, (asked === "leaving" && earlier.endOf(last)) || 0);
  const query = { user, atMs: timed ? stop.atMs : null, offsetMin, cutoffMs, recent: [], top: 1, onlyNew: false };
  return evidenceOf({ view: view.before(cutoffMs), query });
}

/** The questions that the agents would put to both networks for this case, with their answers. */
export function examplesOf(
  item: TrainingCase,
  framing: Framing,
  intentionParams: Params,
): Networks<Example> & { evidence: QueryEvidence; pool: Place[] } {
  const evidence = evidenceBefore(item, framing.asked);
  const profile = framing.profiled ? buildProfile(evidence.now, PEERS) : null;
  const intention = poseIntention(evidence, profile);
  const expected = framing.planned ? weighIntention(intentionParams, intention) : undefined;
  const { onlyNew = false, stop } = item;
  const pool = buildPool(evidence, { wide: framing.wide, onlyNew, profile, categories: expected?.categories ?? [] });
  // The examples of a batch must have one shape, however few places there are.
  const rowCount = 1 + POOL_SIZES[framing.wide ? "wide" : "usual"].total;
  const ranking = poseRanking(evidence, pool, { profile, expected, onlyNew }, rowCount);
  return {
    evidence,
    pool,
    // These cases were picked by their outcome, and would teach the intention network to expect too many new places.
    intention: { ...intention.choice, answer: onlyNew ? null : intentionOptionOf(intention, stop.place, evidence) },
    ranker: { ...ranking.choice, answer: optionOf(ranking, stop.place) },
  };
}

function isFirstVisit({ previous, place }: Stop): boolean {
  return previous !== undefined && walkBack(previous, HABIT_WINDOW).every((stop) => stop.place !== place);
}

export function untrainedNetworks(random: Random): Networks {
  return { intention: initialParams(INTENTION_SHAPE, random), ranker: initialParams(RANKER_SHAPE, random) };
}

export interface Schedule {
  epochs: number;
  /** Memory grows with it: a step holds every intermediate result of its batch. */
  batchSize: number;
  peakRate: number;
  random: Random;
  progress?: Progress;
}

/** Trains both networks side by side, and takes `start` over. Features are made as needed, so memory stays flat. */
export async function trainNetworks(start: Networks, given: readonly TrainingCase[], schedule: Schedule) {
  const { epochs, batchSize, peakRate, random, progress } = schedule;
  const explored = given.filter(({ stop }) => random() < EXPLORED_SHARE && isFirstVisit(stop));
  const cases = given.concat(explored.map((item) => ({ ...item, onlyNew: true })));
  const intention = new Adam(start.intention, choiceLoss, WEIGHT_DECAY, { muon: true });
  const ranker = new Adam(start.ranker, choiceLoss, WEIGHT_DECAY, { muon: true });
  const stepsPerEpoch = Math.floor(cases.length / batchSize);
  const steps = epochs * stepsPerEpoch;
  const batches = { intention: new ChoiceBatch(batchSize), ranker: new ChoiceBatch(batchSize) };
  const runs = Array.from({ length: Math.ceil(cases.length / RUN) }, (_, at) => cases.slice(at * RUN, (at + 1) * RUN));
  let order = cases;
  for (let step = 0; step < steps; step++) {
    const first = (step % stepsPerEpoch) * batchSize;
    if (first === 0) order = shuffled(runs, random).flat();
    const wide = random() < 0.15;
    for (const item of order.slice(first, first + batchSize)) {
      const asked = random() > 0.12 ? "timed" : "staying";
      const framing: Framing = { asked, profiled: random() > 0.05, planned: random() > 0.08, wide };
      const examples = examplesOf(item, framing, intention.params);
      batches.intention.add(examples.intention);
      batches.ranker.add(examples.ranker);
    }
    const rate = rateAt(step, steps, peakRate);
    intention.step(batches.intention.take(), rate);
    ranker.step(batches.ranker.take(), rate);
    progress?.("training", step + 1, steps);
    await setImmediate();
  }
  return { intention: intention.finish(), ranker: ranker.finish() } satisfies Networks;
}
