import { tree } from "@jax-js/jax";
import type { Random } from "../collections/random.ts";
import type { Progress } from "../domain/fitted.ts";
import type { Stop, View } from "../domain/view.ts";
import { chooseTemperature, isClearlyLower, lossesOf, mean, type Scored } from "./calibration.ts";
import { loadNetworks, type Networks, SHIPPED, saveNetworks } from "./local-model.ts";
import { scoreChoice } from "./neural/choice-network.ts";
import type { Weights } from "./neural/tensors.ts";
import { examplesOf, type TrainingCase, trainNetworks, USUAL_FRAMING, untrainedNetworks } from "./training.ts";

/** Adapting reads only the latest visits, so it takes about as long on any large workspace. */
const MAX_TRAINING = 8000;
const MAX_SCRATCH_TRAINING = 80_000;
const MAX_TAIL = 2000;
const TAIL_SHARE = 0.15;
/** Fewer held-out visits than this cannot tell two models apart. */
export const MIN_TAIL = 100;

export interface AdaptOptions {
  /** Train from random weights, for studies of users whom the shipped weights have seen. */
  fromScratch: boolean;
  random: Random;
  progress?: Progress;
}

export interface Adaptation {
  /** The visits held out for choosing and calibrating. */
  tail: Stop[];
  trainedOn: number;
  /** Null where the shipped networks are kept. */
  networks: Networks<Weights> | null;
  temperature: number;
  /** Mean negative log-likelihood on the tail; null where it was too short to say. */
  loss: { shipped: number; adapted: number } | null;
}

function scoreTail(networks: Networks, tail: TrainingCase[]): Scored[] {
  return tail.map((item) => {
    const { ranker } = examplesOf(item, USUAL_FRAMING, networks.intention);
    return { scores: scoreChoice(networks.ranker, ranker), answer: ranker.answer! };
  });
}

/** Adapts the shipped networks to the visits in a view, and keeps the result only if its last visits bear it out. */
export async function adaptNetworks(view: View, { fromScratch, random, progress }: AdaptOptions): Promise<Adaptation> {
  const visits = view.visits();
  const tail = visits.last(Math.min(MAX_TAIL, Math.ceil(visits.length * TAIL_SHARE)));
  const head = view.before(tail[0]!.atMs).visits();
  if (!fromScratch && (tail.length < MIN_TAIL || head.length === 0)) {
    return { tail, trainedOn: 0, networks: null, temperature: 1, loss: null };
  }

  const asCase = (stop: Stop) => ({ view, stop });
  const cases = head.last(fromScratch ? MAX_SCRATCH_TRAINING : MAX_TRAINING).map(asCase);
  const adapted = fromScratch
    ? await trainNetworks(untrainedNetworks(random), cases, {
        epochs: 2,
        batchSize: 128,
        peakRate: 6e-3,
        random,
        progress,
      })
    : await trainNetworks(loadNetworks(SHIPPED.networks), cases, {
        epochs: 1,
        batchSize: 48,
        peakRate: 4e-4,
        random,
        progress,
      });

  const shipped = loadNetworks(SHIPPED.networks);
  const [before, after] = [scoreTail(shipped, tail.map(asCase)), scoreTail(adapted, tail.map(asCase))];
  const isKept = fromScratch || isClearlyLower(lossesOf(after), lossesOf(before), 1);
  const networks = isKept ? saveNetworks(adapted) : null;
  tree.dispose([shipped.intention, shipped.ranker, adapted.intention, adapted.ranker]);

  const temperature = chooseTemperature(isKept ? after : before);
  const loss = { shipped: mean(lossesOf(before)), adapted: mean(lossesOf(after)) };
  return { tail, trainedOn: cases.length, networks, temperature, loss };
}
