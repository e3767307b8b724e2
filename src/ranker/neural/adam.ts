import { jit, numpy as np, tree, valueAndGrad } from "@jax-js/jax";
import { mapValues, type Params, type Tensor, tensor, valuesOf } from "./tensors.ts";

const MEAN_DECAY = 0.9;
const VARIANCE_DECAY = 0.999;
const EPSILON = 1e-8;

/** A scalar to minimise. It must consume every tensor that it is given. */
export type Loss = (params: Params, batch: Params) => Tensor;

/** Muon's steps have spectral norm 1, and suit a rate this many times Adam's. */
const MUON_RATE = 5;

/**
 * Muon's direction: the momentum with all its singular values brought near 1, by five rounds of a quintic
 * Newton-Schulz iteration. On small dense networks it needs about a third of Adam's steps.
 */
function orthogonalised(momentum: Tensor): Tensor {
  let matrix = momentum.ref.div(np.sqrt(np.square(momentum).sum()).add(EPSILON));
  for (let round = 0; round < 5; round++) {
    const gram = np.matmul(matrix.ref.transpose(), matrix.ref);
    const polynomial = np.matmul(gram.ref, gram.ref).mul(2.0315).sub(gram.mul(4.775));
    matrix = matrix.ref.mul(3.4445).add(np.matmul(matrix, polynomial));
  }
  return matrix;
}

const isFullMatrix = ({ shape }: Tensor) => shape.length === 2 && Math.min(...shape) >= 16;

type Moments = { params: Params; mean: Params; variance: Params };

/**
 * AdamW over one loss. The gradient and the update compile together, once for each shape of batch.
 *
 * @example
 * const adam = new Adam(params, loss);
 * for (const batch of batches) adam.step(batch, 1e-3);
 * const trained = adam.finish();
 */
export class Adam {
  #state: Moments;
  #steps = 0;
  readonly #update;

  /** Takes `params` over. With `muon`, matrices follow Muon, and only vectors and thin matrices follow Adam. */
  constructor(params: Params, loss: Loss, weightDecay = 0, { muon = false } = {}) {
    const zeros = () => mapValues(params, ({ shape }) => np.zeros(shape));
    this.#state = { params, mean: zeros(), variance: zeros() };
    this.#update = jit((state: Moments, batch: Params, rate: Tensor, correctedRate: Tensor): [Tensor, Moments] => {
      const [value, grads] = valueAndGrad(loss)(tree.ref(state.params), batch) as [Tensor, Params];
      const mean = mapValues(state.mean, (old, name) => old.mul(MEAN_DECAY).add(grads[name]!.ref.mul(1 - MEAN_DECAY)));
      const variance = mapValues(state.variance, (old, name) =>
        old.mul(VARIANCE_DECAY).add(np.square(grads[name]!.ref).mul(1 - VARIANCE_DECAY)),
      );
      const next = mapValues(state.params, (old, name) => {
        const step =
          muon && isFullMatrix(old)
            ? orthogonalised(mean[name]!.ref.mul(MEAN_DECAY).add(grads[name]!.ref.mul(1 - MEAN_DECAY))).mul(
                rate.ref.mul(MUON_RATE),
              )
            : mean[name]!.ref.div(np.sqrt(variance[name]!.ref).add(EPSILON)).mul(correctedRate.ref);
        return old.mul(rate.ref.mul(-weightDecay).add(1)).sub(step);
      });
      tree.dispose([rate, correctedRate, grads]);
      return [value, { params: next, mean, variance }];
    });
  }

  /** The current parameters, still owned by the optimiser. */
  get params(): Params {
    return this.#state.params;
  }

  /** Takes one step, consumes the batch, and returns its loss. */
  step(batch: Params, rate: number): number {
    this.#steps++;
    const correction = Math.sqrt(1 - VARIANCE_DECAY ** this.#steps) / (1 - MEAN_DECAY ** this.#steps);
    const scalar = (value: number) => tensor(Float32Array.of(value), []);
    const [value, state] = this.#update(this.#state, batch, scalar(rate), scalar(rate * correction));
    this.#state = state;
    // Reading each result forces it, or the library would keep a growing chain of pending work.
    for (const param of Object.values(state.params)) valuesOf(param.ref);
    return valuesOf(value)[0]!;
  }

  /** Frees the optimiser and hands the parameters back. */
  finish(): Params {
    tree.dispose([this.#state.mean, this.#state.variance]);
    this.#update.dispose();
    return this.#state.params;
  }
}

/** A short linear warm-up, then a linear fall to zero. */
export function rateAt(step: number, steps: number, peak: number): number {
  const warmUp = Math.ceil(steps * 0.03);
  return peak * Math.min((step + 1) / warmUp, (steps - step) / Math.max(1, steps - warmUp));
}
