import { jit, nn, numpy as np, tree } from "@jax-js/jax";
import type { Random } from "../../collections/random.ts";
import { type Choice, ChoiceBatch } from "./choice.ts";
import { type Params, randomMatrix, type Tensor, valuesOf } from "./tensors.ts";

const HEADS = 16;
const VISIT_UNITS = 48;

export interface NetworkShape {
  features: number;
  context: number;
  /** The width of a visit's row, for a network that attends to visits. */
  visitFeatures?: number;
  hidden: [number, number];
  outputs: number;
}

export function initialParams(shape: NetworkShape, random: Random): Params {
  const { features, context, visitFeatures, outputs } = shape;
  const [wide, narrow] = shape.hidden;
  const matrix = (rows: number, columns: number) => randomMatrix(rows, columns, random, 0.4);
  const attention = (width: number) => ({
    visitsIn: matrix(width, VISIT_UNITS),
    visitContextIn: matrix(context, VISIT_UNITS),
    visitBias: np.zeros([VISIT_UNITS]),
    heads: matrix(VISIT_UNITS, HEADS),
    countsIn: matrix(HEADS, wide).mul(0.3),
    sharesIn: matrix(HEADS, wide).mul(0.3),
  });
  return {
    ...(visitFeatures ? attention(visitFeatures) : {}),
    rowsIn: matrix(features, wide),
    contextIn: matrix(context, wide),
    biasIn: np.zeros([wide]),
    rowsMid: matrix(wide, narrow),
    rivalsMid: matrix(wide, narrow),
    biasMid: np.zeros([narrow]),
    out: matrix(narrow, outputs),
  };
}

/** Hard swish. It trains as well as SiLU here, and unlike an exponential jax-js can vectorise it. */
const swish = (units: Tensor) => units.ref.mul(np.clip(units.mul(1 / 6).add(0.5), 0, 1));

const flat = (units: Tensor) => units.reshape([-1, units.shape[2]!]);

/** Adds what each question's rows share to what is their own. The result is [question, row, unit]. */
function combine(own: Tensor, shared: Tensor): Tensor {
  const [count, width] = shared.shape as [number, number];
  return own.reshape([count, -1, width]).add(shared.reshape([count, 1, width]));
}

/**
 * Learned kernels. Each head gives every past visit a positive weight; summed by place, the weights make a count and
 * a share for each candidate, just as the fixed kernels do.
 */
function attend(params: Params, visits: Tensor, membership: Tensor, context: Tensor): Tensor {
  const shared = np.matmul(context, params.visitContextIn!).add(params.visitBias!);
  const units = nn.relu(combine(np.matmul(visits, params.visitsIn!), shared));
  const weights = np.exp(np.minimum(np.matmul(flat(units), params.heads!), 12).sub(1));
  const byQuestion = [membership.shape[0]!, -1, HEADS];
  // The identity stops jax-js from fusing the gradient of what follows into the batched product, which is far slower.
  const sums = np.matmul(flat(np.matmul(membership, weights.reshape(byQuestion))), np.eye(HEADS));
  const grouped = sums.ref.reshape(byQuestion);
  const shares = grouped.ref.div(grouped.sum(1, { keepdims: true }).add(0.05));
  const counts = np.matmul(np.sqrt(np.sqrt(sums.add(0.01))).sub(0.3), params.countsIn!);
  return counts.add(np.matmul(flat(np.sqrt(shares.add(1e-4)).mul(2)), params.sharesIn!));
}

/** Scores every option. The second layer also sees the strongest of each unit over all rows: a candidate's rivals. */
function scores(params: Params, { rows, context, priors, visits, membership }: Params): Tensor {
  let own = np.matmul(rows!, params.rowsIn!);
  if (visits) own = own.add(attend(params, visits, membership!, context!.ref));
  const first = swish(combine(own, np.matmul(context!, params.contextIn!).add(params.biasIn!)));
  const rivals = np.matmul(first.ref.max(1), params.rivalsMid!).add(params.biasMid!);
  const second = swish(combine(np.matmul(flat(first), params.rowsMid!), rivals));
  return np.matmul(flat(second), params.out!).reshape(priors!.shape).add(priors!);
}

/** Mean negative log-likelihood. As a proper scoring rule it also calibrates the probabilities. */
export function choiceLoss(params: Params, { answers, ...inputs }: Params): Tensor {
  return nn.logSoftmax(scores(params, inputs)).mul(answers!).sum(1).mean().neg();
}

const compiledScores = jit(scores);
const single = new ChoiceBatch(1);

export function scoreChoice(params: Params, { rowCount, rows, context, priors, attended }: Choice): Float32Array {
  const choice = { rowCount, rows, context, priors, attended };
  return valuesOf(compiledScores(tree.ref(params), single.add(choice).take()));
}

export function softmax(values: ArrayLike<number>): number[] {
  let highest = -Infinity;
  for (let at = 0; at < values.length; at++) highest = Math.max(highest, values[at]!);
  const weights: number[] = [];
  for (let at = 0; at < values.length; at++) weights.push(Math.exp(values[at]! - highest));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}
