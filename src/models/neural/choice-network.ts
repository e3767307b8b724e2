import { jit, nn, numpy as np, tree } from "@jax-js/jax";
import type { Random } from "../../core/random.ts";
import { type Params, randomMatrix, type Tensor, tensor, valuesOf } from "./tensors.ts";

/** The prior of an option that cannot be chosen. */
export const RULED_OUT = -1e4;

/** One question for a network: a row of features for each candidate, and `outputs` options for each row. */
export interface Choice {
  rowCount: number;
  rows: Float32Array;
  context: Float32Array;
  /** Added to each option's score. Rows that only pad the question are all zeros, and are ruled out here. */
  priors: Float32Array;
}

export interface Example extends Choice {
  /** The index of the option that came true. */
  answer: number;
}

export interface NetworkShape {
  features: number;
  context: number;
  hidden: [number, number];
  outputs: number;
}

export function initialParams({ features, context, hidden: [wide, narrow], outputs }: NetworkShape, random: Random) {
  return {
    rowsIn: randomMatrix(features, wide, random, 1),
    contextIn: randomMatrix(context, wide, random, 0.5),
    biasIn: np.zeros([wide]),
    rowsMid: randomMatrix(wide, narrow, random, 1),
    rivalsMid: randomMatrix(wide, narrow, random, 0.25),
    biasMid: np.zeros([narrow]),
    out: randomMatrix(narrow, outputs, random, 0.5),
  } satisfies Params;
}

/** Scores every option. The second layer also sees the strongest of each unit over all rows: a candidate's rivals. */
function scores(params: Params, { rows, context, priors }: Params): Tensor {
  const { rowsIn, contextIn, biasIn, rowsMid, rivalsMid, biasMid, out } = params as ReturnType<typeof initialParams>;
  const [count, options] = priors!.shape as [number, number];
  const layer = (own: Tensor, shared: Tensor) => {
    const width = own.shape[1]!;
    return nn.relu(own.reshape([count, -1, width]).add(shared.reshape([count, 1, width])));
  };
  const flat = (units: Tensor) => units.reshape([-1, units.shape[2]!]);
  const first = layer(np.matmul(rows!, rowsIn), np.matmul(context!, contextIn).add(biasIn));
  const rivals = np.matmul(first.ref.max(1), rivalsMid).add(biasMid);
  const second = layer(np.matmul(flat(first), rowsMid), rivals);
  return np.matmul(flat(second), out).reshape([count, options]).add(priors!);
}

function joined(parts: Float32Array[], rowCount: number): Tensor {
  const values = new Float32Array(parts.length * parts[0]!.length);
  for (const [at, part] of parts.entries()) values.set(part, at * part.length);
  return tensor(values, [rowCount, values.length / rowCount]);
}

function inputsOf(choices: readonly Choice[]): Params {
  const all = (part: "rows" | "context" | "priors") => choices.map((choice) => choice[part]);
  return {
    rows: joined(all("rows"), choices.length * choices[0]!.rowCount),
    context: joined(all("context"), choices.length),
    priors: joined(all("priors"), choices.length),
  };
}

/** Examples with equal numbers of rows, as a batch for `choiceLoss`. */
export function batchOf(examples: readonly Example[]): Params {
  const answers = examples.map(({ priors, answer }) => new Float32Array(priors.length).fill(1, answer, answer + 1));
  return { ...inputsOf(examples), answers: joined(answers, examples.length) };
}

/** Mean negative log-likelihood. As a proper scoring rule it also calibrates the probabilities. */
export function choiceLoss(params: Params, { answers, ...inputs }: Params): Tensor {
  return nn.logSoftmax(scores(params, inputs)).mul(answers!).sum(1).mean().neg();
}

const compiledScores = jit(scores);

export function scoreChoice(params: Params, choice: Choice): Float32Array {
  return valuesOf(compiledScores(tree.ref(params), inputsOf([choice])));
}

export function softmax(values: ArrayLike<number>): number[] {
  const all = Array.from(values);
  const highest = Math.max(...all);
  const weights = all.map((value) => Math.exp(value - highest));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}
