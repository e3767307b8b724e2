import { lax, nn, numpy as np, tree } from "@jax-js/jax";
import type { Random } from "../collections/random.ts";
import type { Loss } from "../ranker/neural/adam.ts";
import type { Params, Tensor } from "../ranker/neural/tensors.ts";
import { dense, denseParams } from "./layers.ts";
import { LEVELS, type SidOptions } from "./options.ts";

/** β in eq. 10. */
const COMMITMENT = 0.25;
/** Soft counts are taken at this share of the mean distance to the nearest codeword, whatever the latent scale. */
const SOFTNESS = 0.1;
/** Eq. 9 sums over some twenty active columns and eq. 12 is below 2. Unscaled, it changes nothing that can be measured. */
const UTILISATION_SCALE = 10;
const TINY = 1e-6;

type LossWeights = Pick<SidOptions, "reconstruction" | "quantisation" | "diversity">;

/** The sg[·] of eq. 10. */
type Hold = (value: Tensor) => Tensor;

/** An encoder through `widths`, from the place vector to the latent one, and a decoder that mirrors it. */
export function autoencoderParams(widths: readonly number[], random: Random): Params {
  const stack = (name: string, sizes: readonly number[]) =>
    sizes.slice(1).map((size, layer) => denseParams(`${name}${layer}`, sizes[layer]!, size, random));
  return Object.assign({}, ...stack("encoder", widths), ...stack("decoder", widths.toReversed()));
}

/** Eq. 2 and 7. `masks` holds a dropout mask under the name of each layer that has one. It borrows both records. */
function throughLayers(params: Params, name: "encoder" | "decoder", input: Tensor, masks: Params = {}): Tensor {
  let hidden = input;
  for (let layer = 0; ; layer++) {
    hidden = dense(params, `${name}${layer}`, hidden);
    if (!params[`${name}${layer + 1}`]) return hidden;
    const mask = masks[`${name}${layer}`];
    hidden = mask ? nn.relu(hidden).mul(mask.ref) : nn.relu(hidden);
  }
}

/**
 * Latent vectors have length 1. At a free scale the encoder meets the quantisation and compactness terms by shrinking
 * every place into one point, which is the collapse that codebooks are known for.
 */
export function encode(params: Params, vectors: Tensor, masks?: Params): Tensor {
  const latent = throughLayers(params, "encoder", vectors, masks);
  return latent.ref.div(np.sqrt(np.square(latent).sum(1, { keepdims: true }).add(TINY)));
}

const meanSquaredNorm = (rows: Tensor) => np.square(rows).sum(1).mean();

/** Eq. 9. */
function reconstructionLoss(params: Params, latent: Tensor, batch: Params): Tensor {
  return meanSquaredNorm(
    nn.sigmoid(throughLayers(params, "decoder", latent.mul(Math.sqrt(latent.shape[1]!)))).sub(batch.vectors!.ref),
  );
}

/** Eq. 12. Hard counts have no gradient, so each vector is counted by a softmax over its negative distances. */
function utilisationLoss(distances: Tensor, hold: Hold): Tensor {
  const codes = distances.shape[1]!;
  const temperature = hold(distances.ref.min(1).mean().mul(SOFTNESS).add(TINY));
  const shares = nn.softmax(distances.div(temperature).neg(), 1).mean(0);
  return np
    .abs(shares.sub(1 / codes))
    .sum()
    .mul(UTILISATION_SCALE);
}

/** Eq. 13, averaged over the codewords. Over k vectors, the sum over pairs is 2k Σ‖x‖² − 2‖Σx‖². */
function compactnessLoss(residual: Tensor, chosen: Tensor): Tensor {
  const sizes = chosen.ref.sum(0);
  const sums = np.matmul(chosen.ref.transpose(), residual.ref);
  const squares = chosen.mul(np.square(residual).sum(1, { keepdims: true })).sum(0);
  const pairs = np.maximum(sizes.ref.mul(sizes.ref.sub(1)), 1);
  return squares.mul(sizes).sub(np.square(sums).sum(1)).mul(2).div(pairs).mean();
}

/** The autoencoder alone, which shapes the latent space before k-means places the codewords in it. */
export function warmUpLoss(weights: LossWeights): Loss {
  return (params, batch) => {
    const loss = reconstructionLoss(params, encode(params, batch.inputs!.ref, batch), batch);
    tree.dispose([params, batch]);
    return loss.mul(weights.reconstruction);
  };
}

/**
 * Eq. 14 for a batch of `inputs` and the place `vectors` to rebuild from them. Finite differences cannot see a stopped gradient, so a check passes a
 * `hold` that replays the values of its first run.
 */
export function rqVaeLoss(weights: LossWeights, hold: Hold = lax.stopGradient): Loss {
  return (params, batch) => {
    const latent = encode(params, batch.inputs!.ref, batch);
    let residual = latent.ref;
    const terms: Tensor[] = [];
    for (let level = 0; level < LEVELS; level++) {
      const codebook = params[`codebook${level}`]!;
      const distances = np
        .square(residual.ref)
        .sum(1, { keepdims: true })
        .sub(np.matmul(residual.ref, codebook.ref.transpose()).mul(2))
        .add(np.square(codebook.ref).sum(1));
      const nearest = np.argmin(hold(distances.ref), 1, { keepdims: true });
      const chosen = np.equal(nearest, np.arange(codebook.shape[0]!)).astype(np.float32);
      const codeword = np.matmul(chosen.ref, codebook.ref);
      const next = residual.ref.sub(hold(codeword.ref));
      const quantisation = meanSquaredNorm(hold(residual.ref).sub(codeword)).add(
        meanSquaredNorm(next.ref).mul(COMMITMENT),
      );
      const diversity = utilisationLoss(distances, hold).add(compactnessLoss(residual, chosen));
      terms.push(quantisation.mul(weights.quantisation), diversity.mul(weights.diversity));
      residual = next;
    }
    // Straight through: the value is the sum of the codewords (eq. 6), and the gradient goes to the encoder.
    const reconstruction = reconstructionLoss(params, latent.sub(hold(residual)), batch);
    tree.dispose([params, batch]);
    return terms.reduce((sum, term) => sum.add(term), reconstruction.mul(weights.reconstruction));
  };
}
