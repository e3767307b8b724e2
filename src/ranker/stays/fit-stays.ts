import { setImmediate } from "node:timers/promises";
import { tree } from "@jax-js/jax";
import { type Random, shuffled } from "../../collections/random.ts";
import type { Progress } from "../../domain/fitted.ts";
import type { Stop, View } from "../../domain/view.ts";
import { isClearlyLower, lossesOf, mean } from "../calibration.ts";
import { loadNetworks, type Networks } from "../local-model.ts";
import { Adam, rateAt } from "../neural/adam.ts";
import { ChoiceBatch, type Example } from "../neural/choice.ts";
import { choiceLoss, initialParams, scoreChoice } from "../neural/choice-network.ts";
import { type Params, saveWeights, type Weights } from "../neural/tensors.ts";
import { examplesOf, type Framing, USUAL_FRAMING } from "../training.ts";
import { movesOf } from "./moves.ts";
import { poseStays, STAY_SHAPE } from "./stay-model.ts";

const MAX_MOVES = 8000;
/** Of fewer moves than this, too few are held out to tell a gain from chance. */
const MIN_MOVES = 200;
const TAIL_SHARE = 0.2;
const BATCH = 64;
const EPOCHS = 5;
const LEAST_STEPS = 100;
const PEAK_RATE = 1e-2;
const WEIGHT_DECAY = 0.3;

export interface StayFit {
  /** Null where the held-out moves did not bear the network out. */
  weights: Weights | null;
  moves: number;
  /** Mean negative log-likelihood of the held-out moves, by the built-in rules alone and with the network. */
  loss: { unfitted: number; fitted: number };
}

/** A move is asked with its time, at the moment of leaving, and now and then while the stay still goes on. */
function examplesOfMove(view: View, stop: Stop, networks: Networks, temperature: number): Example[] {
  const asked: Framing["asked"][] = stop.ordinal % 4 === 0 ? ["timed", "leaving", "staying"] : ["timed", "leaving"];
  return asked.flatMap((one) => {
    const { ranker, evidence, pool } = examplesOf({ view, stop }, { ...USUAL_FRAMING, asked: one }, networks.intention);
    const moves = movesOf(evidence);
    if (!moves) return [];
    const scores = scoreChoice(networks.ranker, ranker).map((score) => score / temperature);
    const { choice, rowOf } = poseStays(moves, evidence, pool, scores);
    return { ...choice, answer: rowOf(stop.place) };
  });
}

async function train(examples: Example[], random: Random): Promise<Params> {
  const start = initialParams(STAY_SHAPE, random);
  // It starts by saying nothing, so whatever it adds to the built-in rules was learned here.
  start.out = start.out!.mul(0);
  const adam = new Adam(start, choiceLoss, WEIGHT_DECAY);
  const batch = new ChoiceBatch(BATCH);
  const perEpoch = Math.floor(examples.length / BATCH);
  const steps = Math.max(LEAST_STEPS, EPOCHS * perEpoch);
  let order = examples;
  for (let step = 0; step < steps; step++) {
    const first = (step % perEpoch) * BATCH;
    if (first === 0) order = shuffled(examples, random);
    for (const example of order.slice(first, first + BATCH)) batch.add(example);
    adam.step(batch.take(), rateAt(step, steps, PEAK_RATE));
    await setImmediate();
  }
  return adam.finish();
}

/** Learns what the lengths and ends of stays say of the next place. Null for a history with too few ends. */
export async function fitStays(
  view: View,
  ranker: Networks<Weights>,
  temperature: number,
  { random, progress }: { random: Random; progress?: Progress | undefined },
): Promise<StayFit | null> {
  const followsEnd = ({ previous, atMs }: Stop) => previous && view.before(atMs).endOf(previous) !== null;
  const stops = view
    .visits()
    .last(4 * MAX_MOVES)
    .filter(followsEnd)
    .slice(-MAX_MOVES);
  if (stops.length < MIN_MOVES) return null;
  const networks = loadNetworks(ranker);
  const byMove: Example[][] = [];
  for (const stop of stops) {
    byMove.push(examplesOfMove(view, stop, networks, temperature));
    progress?.("reading stays", byMove.length, stops.length);
    await setImmediate();
  }
  const cut = Math.floor(stops.length * (1 - TAIL_SHARE));
  const tail = byMove.slice(cut).flat();
  const trial = await train(byMove.slice(0, cut).flat(), random);
  const unfitted = lossesOf(tail.map(({ priors, answer }) => ({ scores: priors, answer: answer! })));
  const fitted = lossesOf(tail.map((example) => ({ scores: scoreChoice(trial, example), answer: example.answer! })));
  // The latest moves say the most about the next ones, so a network that has proved itself is trained again on all.
  const kept = isClearlyLower(fitted, unfitted, 1) ? await train(byMove.flat(), random) : null;
  const weights = kept && saveWeights(kept);
  tree.dispose([trial, kept ?? {}, networks.intention, networks.ranker]);
  return { weights, moves: stops.length, loss: { unfitted: mean(unfitted), fitted: mean(fitted) } };
}
