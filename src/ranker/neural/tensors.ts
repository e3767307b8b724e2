import { defaultDevice, init, numpy as np } from "@jax-js/jax";
import { gaussian, type Random } from "../../collections/random.ts";

await init("wasm");
defaultDevice("wasm");

export type Tensor = np.Array;

/** Named tensors. jax-js moves a tensor into whatever it is passed to, so pass `tree.ref(params)` to keep them. */
export type Params = Record<string, Tensor>;

/** Parameters as plain JSON: shapes, and little-endian float32 values in base64. */
export type Weights = Record<string, { shape: number[]; values: string }>;

export function tensor(values: Float32Array<ArrayBuffer>, shape: number[]): Tensor {
  return np.array(values, { shape });
}

/** Reads a tensor's values and frees it. */
export function valuesOf(source: Tensor): Float32Array<ArrayBuffer> {
  return source.dataSync() as Float32Array<ArrayBuffer>;
}

/** He initialisation: `gain` 2 suits a layer that a ReLU follows. */
export function randomMatrix(rows: number, columns: number, random: Random, gain = 2): Tensor {
  const values = Float32Array.from({ length: rows * columns }, () => gaussian(random) * Math.sqrt(gain / rows));
  return tensor(values, [rows, columns]);
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

export function saveWeights(params: Params): Weights {
  return mapValues(params, (value) => {
    const { buffer, byteOffset, byteLength } = valuesOf(value.ref);
    return { shape: value.shape, values: Buffer.from(buffer, byteOffset, byteLength).toString("base64") };
  });
}

export function loadWeights(weights: Weights): Params {
  return mapValues(weights, ({ shape, values }) =>
    tensor(new Float32Array(new Uint8Array(Buffer.from(values, "base64")).buffer), shape),
  );
}
