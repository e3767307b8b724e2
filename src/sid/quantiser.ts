import { jit, tree } from "@jax-js/jax";
import { type Params, type Tensor, tensor, valuesOf } from "../ranker/neural/tensors.ts";
import { minus, nearestCentre, rowsOf, type Vector } from "./k-means.ts";
import { LEVELS } from "./options.ts";
import { denseRows, type PlaceVector } from "./place-vectors.ts";
import { encode } from "./rq-vae.ts";

/** One shape means one kernel, so a place's rounding, and with it its id, cannot depend on the rest of its batch. */
const ROWS = 16;

const encodeRows = jit((params: Params, vectors: Tensor) => {
  const latent = encode(params, vectors);
  tree.dispose(params);
  return latent;
});

/** Eq. 2. It borrows `params`. */
export function latentsOf(params: Params, places: readonly PlaceVector[]): Vector[] {
  const width = params.encoder0!.shape[0]!;
  const latents: Vector[] = [];
  for (let start = 0; start < places.length; start += ROWS) {
    const rows = places.slice(start, start + ROWS);
    const latent = encodeRows(tree.ref(params), tensor(denseRows(rows, ROWS, width), [ROWS, width]));
    const size = latent.shape[1]!;
    latents.push(...rowsOf(valuesOf(latent), size).slice(0, rows.length));
  }
  return latents;
}

/** Eq. 4, 5 and 8: each place's code at each level. It borrows `params`. */
export function codesOf(params: Params, places: readonly PlaceVector[]): number[][] {
  const codebooks = Array.from({ length: LEVELS }, (_, level) => {
    const codebook = params[`codebook${level}`]!;
    return rowsOf(valuesOf(codebook.ref), codebook.shape[1]!);
  });
  return latentsOf(params, places).map((latent) => {
    let residual = latent;
    return codebooks.map((codewords) => {
      const code = nearestCentre(residual, codewords);
      residual = minus(residual, codewords[code]!);
      return code;
    });
  });
}
