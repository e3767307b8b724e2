import { setImmediate } from "node:timers/promises";
import { type Random, shuffled } from "../collections/random.ts";
import { Tally } from "../collections/tally.ts";
import type { Progress } from "../domain/fitted.ts";
import { Adam, type Loss, rateAt } from "../ranker/neural/adam.ts";
import { type Params, tensor } from "../ranker/neural/tensors.ts";
import { kMeans, minus, nearestCentre } from "./k-means.ts";
import { LEVELS, type SidOptions } from "./options.ts";
import { denseRows, type PlaceVector } from "./place-vectors.ts";
import { latentsOf } from "./quantiser.ts";
import { autoencoderParams, rqVaeLoss, warmUpLoss } from "./rq-vae.ts";

/** A first layer of 512, as the paper's code has, doubles the time and gives fewer distinct codes. */
const HIDDEN = [256, 128];
const LATENT = 64;
const BATCH = 128;
const RATE = 1e-3;
const WEIGHT_DECAY = 0.01;
const DROPOUT = 0.1;
const WARM_UP_SHARE = 0.3;
/** A place added later is encoded from its first visit alone, so the encoder practises on such vectors. */
const FIRST_SIGHT_SHARE = 0.15;
/** An epoch is a sample of at most this many places, so training time has a bound. */
const MAX_EPOCH_PLACES = 16_384;

/** Outputs start at each column's frequency. From one half, the first epochs would go on learning to say zero. */
function startAtFrequencies(params: Params, name: string, places: readonly PlaceVector[], width: number): void {
  const counts = new Tally<number>();
  for (const { column, value } of places.flat()) counts.add(column, value);
  const odds = (column: number) => (counts.count(column) + 1) / (places.length - counts.count(column) + 1);
  params[name]!.dispose();
  params[name] = tensor(
    Float32Array.from({ length: width }, (_, column) => Math.log(odds(column))),
    [width],
  );
}

/** Each level starts from k-means on what the levels before it left over (section 5.2). */
function startCodebooks(params: Params, places: readonly PlaceVector[], size: number, random: Random): Params {
  let residuals = latentsOf(params, places);
  const codebooks: Params = {};
  for (let level = 0; level < LEVELS; level++) {
    const centres = kMeans(residuals, size, random);
    residuals = residuals.map((residual) => minus(residual, centres[nearestCentre(residual, centres)]!));
    codebooks[`codebook${level}`] = tensor(Float32Array.from(centres.flatMap((centre) => [...centre])), [size, LATENT]);
  }
  return codebooks;
}

export interface PlaceSet {
  places: readonly PlaceVector[];
  /** The same places as their first visits alone describe them. */
  firstSights: readonly PlaceVector[];
  width: number;
  codebook: number;
}

/** Trains the RQ-VAE, and returns its encoder and codebooks. */
export async function trainQuantiser(
  { places, firstSights, width, codebook }: PlaceSet,
  options: SidOptions,
  random: Random,
  progress: Progress,
): Promise<Params> {
  // A layer wider than its input would only cost time.
  const hidden = HIDDEN.filter((size) => size <= Math.max(width, HIDDEN.at(-1)!));
  const rows = Math.min(BATCH, places.length);
  const sample = () => shuffled(places.keys(), random).slice(0, MAX_EPOCH_PLACES);
  const steps = options.idEpochs * Math.ceil(Math.min(places.length, MAX_EPOCH_PLACES) / rows);
  let waiting: number[] = [];
  let done = 0;

  const nextBatch = (): Params => {
    if (waiting.length < rows) waiting = waiting.concat(sample());
    const chosen = waiting.splice(0, rows);
    const matrix = (vectorOf: (place: number) => PlaceVector) =>
      tensor(denseRows(chosen.map(vectorOf), rows, width), [rows, width]);
    const batch: Params = {
      inputs: matrix((place) => (random() < FIRST_SIGHT_SHARE ? firstSights : places)[place]!),
      vectors: matrix((place) => places[place]!),
    };
    hidden.forEach((size, layer) => {
      const mask = new Float32Array(rows * size).map(() => (random() < DROPOUT ? 0 : 1 / (1 - DROPOUT)));
      batch[`encoder${layer}`] = tensor(mask, [rows, size]);
    });
    return batch;
  };
  const run = async (params: Params, loss: Loss, until: number): Promise<Params> => {
    const adam = new Adam(params, loss, WEIGHT_DECAY);
    while (done < until) {
      adam.step(nextBatch(), rateAt(done, steps, RATE));
      progress("semantic ids", ++done, steps);
      await setImmediate();
    }
    return adam.finish();
  };

  const start = autoencoderParams([width, ...hidden, LATENT], random);
  startAtFrequencies(start, `decoder${hidden.length}Bias`, places, width);
  const warm = await run(start, warmUpLoss(options), Math.floor(steps * WARM_UP_SHARE));
  const trained = await run(
    {
      ...warm,
      ...startCodebooks(
        warm,
        sample().map((place) => places[place]!),
        codebook,
        random,
      ),
    },
    rqVaeLoss(options),
    steps,
  );
  for (const name of Object.keys(trained).filter((key) => key.startsWith("decoder"))) {
    trained[name]!.dispose();
    delete trained[name];
  }
  return trained;
}
