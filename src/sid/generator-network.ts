import { nn, numpy as np, tree } from "@jax-js/jax";
import type { Random } from "../collections/random.ts";
import type { Loss } from "../ranker/neural/adam.ts";
import { type Params, randomMatrix, type Tensor } from "../ranker/neural/tensors.ts";
import { COLUMNS, EXCLUDED, SLOTS } from "./generator-input.ts";
import { dense, denseParams } from "./layers.ts";
import { LEVELS } from "./options.ts";

export const WIDTH = 32;
const TINY = 1e-12;

/** The weights that belong to one table's codes, and so mean nothing under another table. They start at zero. */
export function codeParams(codebook: number): Params {
  const levels = Array.from({ length: LEVELS }, (_, level) => [`emit${level}`, np.zeros([WIDTH, codebook])]);
  return {
    embedding: np.zeros([LEVELS * codebook, WIDTH]),
    prefixEmbedding: np.zeros([LEVELS * codebook, WIDTH]),
    ...Object.fromEntries(levels),
  };
}

export function generatorParams(codebook: number, random: Random): Params {
  const levels = Array.from({ length: LEVELS }, (_, level) => [`familiar${level}`, np.ones([1])]);
  return {
    ...denseParams("visit", COLUMNS, WIDTH, random),
    ...denseParams("own", WIDTH, WIDTH, random, 1),
    same: randomMatrix(WIDTH, WIDTH, random, 0.3),
    summary: randomMatrix(WIDTH, WIDTH, random, 0.3),
    gather: randomMatrix(WIDTH, 1, random, 0.1),
    point: randomMatrix(WIDTH, 1, random, 0.1),
    ...denseParams("state", WIDTH, WIDTH, random),
    ...denseParams("gate", WIDTH, 1, random, 0.1),
    ...Object.fromEntries(levels),
    ...codeParams(codebook),
  };
}

/** What the network makes of a window. */
export type WindowState = {
  /** For each slot, the chance that the answer is a copy of it. */
  copies: Tensor;
  /** The remaining chance: that the id is written afresh. */
  fresh: Tensor;
  /** What it is then written from. */
  state: Tensor;
};

/**
 * Two layers over the window. In the second, each visit attends to those with its own id and to a summary of them
 * all; a pointer then attends over the result. It borrows both records.
 */
export function readWindow(params: Params, batch: Params): WindowState {
  const size = batch.present!.shape[0]!;
  const bySlot = (rows: Tensor) => rows.reshape([size, SLOTS, WIDTH]);
  const flat = (slots: Tensor) => slots.reshape([size * SLOTS, WIDTH]);
  const project = (rows: Tensor, name: string) => np.matmul(rows, params[name]!.ref);
  const logits = (rows: Tensor, name: string) =>
    project(rows, name).reshape([size, SLOTS]).add(batch.present!.ref.sub(1).mul(-EXCLUDED));
  const pool = (weights: Tensor, rows: Tensor) =>
    np.matmul(weights.reshape([size, 1, SLOTS]), bySlot(rows)).reshape([size, WIDTH]);

  const visits = nn.relu(dense(params, "visit", batch.encodings!.ref).add(project(batch.tokens!.ref, "embedding")));
  const same = flat(np.matmul(batch.sameId!.ref, bySlot(visits.ref)));
  const summary = pool(nn.softmax(logits(visits.ref, "gather"), 1), visits.ref);
  const mixed = bySlot(dense(params, "own", visits).add(project(same, "same")));
  const hidden = flat(nn.relu(mixed.add(project(summary, "summary").reshape([size, 1, WIDTH]))));

  const scores = logits(hidden.ref, "point");
  const pointer = nn.softmax(scores.ref, 1);
  const state = nn.relu(dense(params, "state", pool(pointer.ref, hidden)));
  const copying = nn.sigmoid(dense(params, "gate", state.ref).add(nn.logsumexp(scores, 1, { keepdims: true }).sub(3)));
  return { copies: pointer.mul(copying.ref), fresh: copying.neg().add(1).reshape([size]), state };
}

/** The chance of each next code of a fresh id, for the drafts in `batch`. It borrows both records. */
export function nextCodes(params: Params, state: Tensor, batch: Params, level: number): Tensor {
  const hidden = np.tanh(np.matmul(batch[`prefixes${level}`]!.ref, params.prefixEmbedding!.ref).add(state));
  const familiar = batch[`seen${level}`]!.ref.mul(params[`familiar${level}`]!.ref);
  return nn.softmax(np.matmul(hidden, params[`emit${level}`]!.ref).add(familiar).add(batch[`prior${level}`]!.ref), 1);
}

/**
 * The negative log-likelihood of the true id, copied or written afresh. `hits` marks the slots that hold it, `code0`
 * and on are its codes, and `suffixShare` is its share of the visits to the places with those codes.
 */
export const generatorLoss: Loss = (params, batch) => {
  const { copies, fresh, state } = readWindow(params, batch);
  let written = fresh.mul(batch.suffixShare!.ref);
  for (let level = 0; level < LEVELS; level++) {
    written = written.mul(nextCodes(params, state.ref, batch, level).mul(batch[`code${level}`]!.ref).sum(1));
  }
  const likelihood = copies.mul(batch.hits!.ref).sum(1).add(written);
  tree.dispose([params, batch, state]);
  return np.log(likelihood.add(TINY)).mean().neg();
};
