import { setImmediate } from "node:timers/promises";
import { type Random, shuffled } from "../collections/random.ts";
import type { Progress } from "../domain/fitted.ts";
import type { View } from "../domain/view.ts";
import { Adam, rateAt } from "../ranker/neural/adam.ts";
import { type Params, tensor } from "../ranker/neural/tensors.ts";
import { type Example, examplesOf, questionOf } from "./examples.ts";
import { encodeDrafts, encodeQuestions, type Reading, SLOTS } from "./generator-input.ts";
import { generatorLoss, generatorParams } from "./generator-network.ts";
import { LEVELS, type SidOptions, WINDOW } from "./options.ts";

const BATCH = 64;
const RATE = 1e-2;
const WEIGHT_DECAY = 0.05;
/** One model answers with and without a target time, so some examples hide theirs. */
const HIDDEN_TIME_SHARE = 0.15;
/** An epoch is a sample of at most this many examples, so training time has a bound. */
const MAX_EPOCH_EXAMPLES = 250_000;
/** A small history is gone through more often, since the weights need this many steps to leave their start. */
const MIN_EPOCH_STEPS = 20;

/** The batch that `generatorLoss` reads. */
export function encodeExamples(examples: readonly Example[], reading: Reading, random: Random): Params {
  const { ids, codebook } = reading;
  const size = examples.length;
  const cases = examples.map(questionOf).map(({ question, answer }) => ({
    question:
      random() < HIDDEN_TIME_SHARE && question.before === question.stops.length ? { ...question, at: null } : question,
    window: question.stops.map((stop) => ids.of(stop)),
    answer: ids.entryOf(answer.place)!,
  }));
  const hits = new Float32Array(size * SLOTS);
  const suffixShare = new Float32Array(size);
  cases.forEach(({ question, answer }, row) => {
    hits.set(
      question.stops.map(({ place }) => +(place === answer.place)),
      row * SLOTS,
    );
    suffixShare[row] = answer.visits / ids.branches(answer.id.slice(0, LEVELS - 1)).get(answer.id[LEVELS - 1]!)!;
  });
  const batch = encodeQuestions(
    cases.map(({ question }) => question),
    reading,
  );
  for (let level = 0; level < LEVELS; level++) {
    const code = new Float32Array(size * codebook);
    const drafts = cases.map(({ window, answer }, row) => {
      code[row * codebook + answer.id[level]!] = 1;
      return { prefix: answer.id.slice(0, level), window };
    });
    Object.assign(batch, encodeDrafts(drafts, size, level, reading), {
      [`code${level}`]: tensor(code, [size, codebook]),
    });
  }
  return { ...batch, hits: tensor(hits, [size, SLOTS]), suffixShare: tensor(suffixShare, [size]) };
}

/** Trains on the visits in `view`, where some user must have two. Every epoch crops and blanks them anew. */
export async function trainGenerator(
  view: View,
  reading: Reading,
  options: SidOptions,
  random: Random,
  progress: Progress,
): Promise<Params> {
  const epoch = () =>
    shuffled(examplesOf(view, { ...options, window: WINDOW, shifts: WINDOW + 1 }, random), random).slice(
      0,
      MAX_EPOCH_EXAMPLES,
    );
  let waiting = epoch();
  const steps = options.epochs * Math.max(MIN_EPOCH_STEPS, Math.ceil(waiting.length / BATCH));
  const adam = new Adam(generatorParams(reading.codebook, random), generatorLoss, WEIGHT_DECAY);
  for (let step = 0; step < steps; step++) {
    while (waiting.length < BATCH) waiting = waiting.concat(epoch());
    adam.step(encodeExamples(waiting.splice(-BATCH), reading, random), rateAt(step, steps, RATE));
    progress("generator", step + 1, steps);
    await setImmediate();
  }
  return adam.finish();
}
