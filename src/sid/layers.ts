import { numpy as np } from "@jax-js/jax";
import type { Random } from "../collections/random.ts";
import { type Params, randomMatrix, type Tensor } from "../ranker/neural/tensors.ts";

/** The weights and bias of one fully connected layer. */
export function denseParams(name: string, inputs: number, outputs: number, random: Random, gain?: number): Params {
  return { [name]: randomMatrix(inputs, outputs, random, gain), [`${name}Bias`]: np.zeros([outputs]) };
}

/** Applies a layer to each row of `input`. It borrows `params`. */
export function dense(params: Params, name: string, input: Tensor): Tensor {
  return np.matmul(input, params[name]!.ref).add(params[`${name}Bias`]!.ref);
}
