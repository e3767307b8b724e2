import { jit, numpy as np, tree, valueAndGrad } from "@jax-js/jax";
import { mapValues, type Params, type Tensor, tensor, valuesOf } from "./tensors.ts";

const MEAN_DECAY = 0.9;
const VARIANCE_DECAY = 0.999;
const EPSILON = 1e-8;

/** A scalar to minimise. It must consume every tensor that it is given. */
export type Loss = (params: Params, batch: Params) => Tensor;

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

  /** Takes `params` over. */
  constructor(params: Params, loss: Loss, weightDecay = 0) {
    const zeros = () => mapValues(params, ({ shape }) => np.zeros(shape));
    this.#state = { params, mean: zeros(), variance: zeros() };
    this.#update = jit((state: Moments, batch: Params, rate: Tensor, correctedRate: Tensor): [Tensor, Moments] => {
      const [value, grads] = valueAndGrad(loss)(tree.ref(state.params), batch) as [Tensor, Params];
      const mean = mapValues(state.mean, (old, name) => old.mul(MEAN_DECAY).add(grads[name]!.ref.mul(1 - MEAN_DECAY)));
      const variance = mapValues(state.variance, (old, name) =>
        old.mul(VARIANCE_DECAY).add(np.square(grads[name]!).mul(1 - VARIANCE_DECAY)),
      );
      const next = mapValues(state.params, (old, name) => {
        const direction = mean[name]!.ref.div(np.sqrt(variance[name]!.ref).add(EPSILON));
        return old.mul(rate.ref.mul(-weightDecay).add(1)).sub(direction.mul(correctedRate.ref));
      });
      tree.dispose([rate, correctedRate]);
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
