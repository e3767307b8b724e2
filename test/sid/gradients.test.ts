import { grad, tree } from "@jax-js/jax";
import { expect, test } from "vitest";
import { gaussian, seededRandom } from "../../src/collections/random.ts";
import { mapValues, randomMatrix, tensor, valuesOf } from "../../src/ranker/neural/tensors.ts";
import { examplesOf } from "../../src/sid/examples.ts";
import { generatorLoss, generatorParams } from "../../src/sid/generator-network.ts";
import { autoencoderParams, rqVaeLoss } from "../../src/sid/rq-vae.ts";
import { SidModel } from "../../src/sid/sid-model.ts";
import { encodeExamples } from "../../src/sid/train-generator.ts";
import { trainSid } from "../../src/sid/train-sid.ts";
import { townVisits, viewOf } from "./town.ts";

const STEP = 2e-3;
const dot = (first, second) => first.reduce((sum, value, at) => sum + value * second[at], 0);

function moved(source, direction, by) {
  return tensor(
    valuesOf(source.ref).map((value, at) => value + by * direction[at]),
    source.shape,
  );
}

/** Compares slopes for each parameter, along a direction that is half its gradient and half noise. */
function expectSlopes(params, gradients, lossAt, random) {
  const learning = [];
  for (const [name, gradient] of Object.entries(mapValues(gradients, valuesOf))) {
    const size = Math.sqrt(dot(gradient, gradient));
    const direction = gradient.map((value) => value / (size || 1) + gaussian(random) / Math.sqrt(gradient.length) / 2);
    const [up, down] = [STEP, -STEP].map((by) =>
      lossAt({ ...tree.ref(params), [name]: moved(params[name], direction, by) }),
    );
    const error = Math.abs((up - down) / (2 * STEP) - dot(gradient, direction));
    expect(error, name).toBeLessThan(0.03 * size + 5e-4);
    if (size > 5e-3) learning.push(name);
  }
  return learning;
}

test.each([
  ["reconstruction", ["encoder0", "decoder0"]],
  ["quantisation", ["encoder0", "codebook0", "codebook2"]],
  ["diversity", ["encoder0", "codebook0", "codebook2"]],
])("the %s loss has the gradient that finite differences give", (term, reached) => {
  const random = seededRandom(3);
  const weights = { reconstruction: 0, quantisation: 0, diversity: 0, [term]: 1 };
  const params = autoencoderParams([16, 12, 8], random);
  for (const level of [0, 1, 2]) params[`codebook${level}`] = randomMatrix(4, 8, random, 0.2);
  const vectors = tensor(
    Float32Array.from({ length: 24 * 16 }, () => +(random() < 0.3)),
    [24, 16],
  );
  const batch = () => ({ inputs: vectors.ref, vectors: vectors.ref });

  // What the loss holds fixed is recorded once and replayed, which makes it constant to the differences too.
  const held = [];
  const record = (value) => {
    held.push(value.ref);
    return value;
  };
  rqVaeLoss(weights, record)(tree.ref(params), batch());
  const lossAt = (changed) => {
    const replay = held.values();
    return valuesOf(rqVaeLoss(weights, () => replay.next().value.ref)(changed, batch()))[0];
  };

  const gradients = grad(rqVaeLoss(weights))(tree.ref(params), batch());
  expect(expectSlopes(params, gradients, lossAt, random)).toEqual(expect.arrayContaining(reached));
});

test("the generator's loss has the gradient that finite differences give, in every parameter", async () => {
  const random = seededRandom(3);
  const view = viewOf(townVisits());
  const { table } = new SidModel(await trainSid(view, { codebook: 3, ids: "random", generator: false }));
  const examples = examplesOf(view, { crop: true, blanks: 0.2, window: 4, shifts: 1 }, random).slice(0, 12);
  const batch = encodeExamples(examples, { ids: table.asOf(view), codebook: 3, time: true }, random);
  // The code embeddings start at zero, where half the gradients vanish.
  const params = mapValues(generatorParams(3, random), (start) =>
    moved(
      start,
      Array.from({ length: start.size }, () => gaussian(random)),
      0.1,
    ),
  );

  const gradients = grad(generatorLoss)(tree.ref(params), tree.ref(batch));
  const lossAt = (changed) => valuesOf(generatorLoss(changed, tree.ref(batch)))[0];
  expect(expectSlopes(params, gradients, lossAt, random)).toEqual(Object.keys(gradients));
});
