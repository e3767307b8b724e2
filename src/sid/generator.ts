import { jit, tree } from "@jax-js/jax";
import { best } from "../collections/sorted.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Place } from "../domain/view.ts";
import { type Params, type Tensor, valuesOf } from "../ranker/neural/tensors.ts";
import type { Question } from "./examples.ts";
import { encodeDrafts, encodeQuestions, type Reading } from "./generator-input.ts";
import { nextCodes, readWindow } from "./generator-network.ts";
import { LEVELS } from "./options.ts";
import type { SemanticId } from "./semantic-id.ts";

/** Beams come in multiples of this, so few shapes are compiled. It is above WINDOW, so every copy can survive. */
const BEAM_STEP = 64;

export interface Generated {
  place: Place;
  id: SemanticId;
  probability: number;
  /** The part of `probability` that comes from copying the id out of the window. */
  copied: number;
}

/** A visit in the window, with the chance that the answer is a copy of it. */
type Copy = Omit<Generated, "probability">;

/** A prefix and its probability, in two parts: as the start of a fresh id, and as the start of a copy. */
interface Beam {
  prefix: SemanticId;
  fresh: number;
  copies: Copy[];
}

const read = jit((params: Params, batch: Params) => {
  const state = readWindow(params, batch);
  tree.dispose([params, batch]);
  return state;
});

const emitters = Array.from({ length: LEVELS }, (_, level) =>
  jit((params: Params, state: Tensor, batch: Params) => {
    const chances = nextCodes(params, state, batch, level);
    tree.dispose([params, batch]);
    return chances;
  }),
);

const probabilityOf = ({ fresh, copies }: Beam) => copies.reduce((sum, { copied }) => sum + copied, fresh);

function extend({ prefix, fresh, copies }: Beam, codes: Iterable<number>, chances: Float32Array): Beam[] {
  const children = new Map<number, Beam>();
  const childAt = (code: number) =>
    getOrCreate(children, code, () => ({ prefix: [...prefix, code], fresh: 0, copies: [] }));
  for (const code of codes) childAt(code).fresh = fresh * chances[code]!;
  for (const copy of copies) childAt(copy.id[prefix.length]!).copies.push(copy);
  return [...children.values()];
}

/** The last level. A suffix has no meaning to learn, so fresh ids share out by visits; a copy knows its own. */
function placesOf({ prefix, fresh, copies }: Beam, { ids }: Reading): Generated[] {
  const entries = ids.under(prefix);
  const total = entries.reduce((sum, { visits }) => sum + visits, 0);
  const places = new Map<string, Generated>(
    entries.map(({ place, id, visits }) => [place.id, { place, id, probability: (fresh * visits) / total, copied: 0 }]),
  );
  for (const { place, id, copied } of copies) {
    const generated = getOrCreate(places, place.id, () => ({ place, id, probability: 0, copied: 0 }));
    generated.probability += copied;
    generated.copied += copied;
  }
  return [...places.values()];
}

/**
 * Writes the next id level by level, by beam search over the trie of real ids. With no visits to read, it goes by
 * popularity. It borrows `params`.
 *
 * @returns every place that the search reached, at least `count` if there are so many, likeliest first
 */
export function generate(params: Params, question: Question, reading: Reading, count: number): Generated[] {
  const { ids, codebook } = reading;
  const { copies, fresh, state } = read(tree.ref(params), encodeQuestions([question], reading));
  const shares = valuesOf(copies);
  const window = question.stops.map((stop) => ids.of(stop));
  const root = question.stops.map(({ place }, slot) => ({ place, id: window[slot]!, copied: shares[slot]! }));
  const width = Math.ceil(count / BEAM_STEP) * BEAM_STEP;

  let beams: Beam[] = [{ prefix: [], fresh: valuesOf(fresh)[0]!, copies: root }];
  for (let level = 0; level < LEVELS; level++) {
    const drafts = beams.map(({ prefix }) => ({ prefix, window }));
    const batch = encodeDrafts(drafts, level === 0 ? 1 : width, level, reading);
    const chances = valuesOf(emitters[level]!(tree.ref(params), state.ref, batch));
    const children = beams.flatMap((beam, row) =>
      extend(beam, ids.branches(beam.prefix).keys(), chances.subarray(row * codebook)),
    );
    beams = best(children, width, probabilityOf);
  }
  state.dispose();
  return beams
    .flatMap((beam) => placesOf(beam, reading))
    .sort((first, second) => second.probability - first.probability || first.place.index - second.place.index);
}
