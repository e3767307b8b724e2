import { createHash } from "node:crypto";
import { seededRandom } from "../collections/random.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Stop, View } from "../domain/view.ts";
import { loadWeights, type Params, type Weights } from "../ranker/neural/tensors.ts";
import { type Ids, IdTrie } from "./id-trie.ts";
import { LEVELS } from "./options.ts";
import { PlaceVectors, type Vocabulary } from "./place-vectors.ts";
import { codesOf } from "./quantiser.ts";
import type { SemanticId } from "./semantic-id.ts";

/** Later places take suffixes from here on, clear of those that training counts up from 0. */
const FIRST_LATER_SUFFIX = 1000;
const LATER_SUFFIXES = 9000;

/** The id table as plain JSON. */
export interface StoredIds {
  codebook: number;
  places: [place: string, id: SemanticId, visits: number][];
  vocabulary: Vocabulary;
  /** The encoder and the codebooks, or null for random ids. */
  quantiser: Weights | null;
}

function hashOf(place: string): number {
  return createHash("sha256").update(place).digest().readUInt32LE();
}

/** Codes that mean nothing, for the without-SID ablation. */
export function randomCodes(place: string, codebook: number, seed = 0): number[] {
  const random = seededRandom(hashOf(place) + seed);
  return Array.from({ length: LEVELS }, () => Math.floor(random() * codebook));
}

/**
 * The ids that training gave, and ids for places that came later. A later place is encoded from its first visit
 * alone and takes a suffix hashed from its own id, so neither more visits nor other places change what it gets.
 *
 * @example
 * const ids = new IdTable(stored).asOf(view);
 * formatId(ids.of(view.visitsBy("349").at(-1)));
 */
export class IdTable {
  readonly codebook: number;
  readonly #stored: StoredIds;
  readonly #trained: Map<string, { id: SemanticId; visits: number }>;
  #encoder: { params: Params; vectors: PlaceVectors } | undefined;
  /** One trie serves every view of a history, and is rebuilt only when that history's past changes. */
  #trie = new IdTrie();
  #firstVisits: Stop[] = [];
  readonly #unlisted = new WeakMap<object, SemanticId>();

  constructor(stored: StoredIds) {
    this.codebook = stored.codebook;
    this.#stored = stored;
    this.#trained = new Map(stored.places.map(([place, id, visits]) => [place, { id, visits }]));
  }

  /** The ids of the places that `view` knows. */
  asOf(view: View): Ids {
    const places = view.places();
    const firstVisit = (index: number) => view.visitsTo(places[index]!).at(0)!;
    // A visit is replaced whenever an earlier one arrives, so if the last in common stands, so do all before it.
    const last = Math.min(places.length, this.#firstVisits.length) - 1;
    if (last >= 0 && this.#firstVisits[last] !== firstVisit(last)) {
      this.#trie = new IdTrie();
      this.#firstVisits = [];
    }
    const added = places.slice(this.#firstVisits.length).map(({ index }) => firstVisit(index));
    const later = this.#encode(added.filter(({ place }) => !this.#trained.has(place.id))).values();
    for (const stop of added) {
      const trained = this.#trained.get(stop.place.id);
      this.#trie.add(stop.place, trained?.id ?? this.#freeId(later.next().value!), trained?.visits ?? 1);
      this.#firstVisits.push(stop);
    }
    return this.#trie.upTo(places.length, (stop) => this.#unlistedId(stop));
  }

  /** For a place that only a query's inline visits know. */
  #unlistedId(stop: Stop): SemanticId {
    return getOrCreate(this.#unlisted, stop.place, () => {
      let first = stop;
      for (let other = stop.previous; other; other = other.previous) if (other.place === stop.place) first = other;
      return this.#trained.get(stop.place.id)?.id ?? this.#encode([first])[0]!;
    });
  }

  #encode(firstVisits: Stop[]): SemanticId[] {
    if (firstVisits.length === 0) return [];
    const { quantiser, vocabulary } = this.#stored;
    let codes = firstVisits.map(({ place }) => randomCodes(place.id, this.codebook));
    if (quantiser) {
      this.#encoder ??= { params: loadWeights(quantiser), vectors: new PlaceVectors(vocabulary) };
      const { params, vectors } = this.#encoder;
      codes = codesOf(
        params,
        firstVisits.map((stop) => vectors.of([stop])),
      );
    }
    return firstVisits.map(({ place }, at) => [
      ...codes[at]!,
      FIRST_LATER_SUFFIX + (hashOf(place.id) % LATER_SUFFIXES),
    ]);
  }

  /** Where both codes and hash coincide, the place that came later moves up. */
  #freeId(wanted: SemanticId): SemanticId {
    const id = [...wanted];
    while (this.#trie.has(id)) id[LEVELS]!++;
    return id;
  }
}
