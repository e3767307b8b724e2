import { countBefore } from "../collections/sorted.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Place, Stop } from "../domain/view.ts";
import { LEVELS } from "./options.ts";
import type { SemanticId } from "./semantic-id.ts";

export interface Entry {
  place: Place;
  id: SemanticId;
  /** Its visits in training, or 1 for a place that came later. */
  visits: number;
}

/** The real ids at one time. A prefix has up to LEVELS codes. */
export interface Ids {
  /** The id of a visit's place. */
  of(stop: Stop): SemanticId;
  entryOf(place: Place): Entry | undefined;
  /** The places whose ids start so, in order of first visit. */
  under(prefix: SemanticId): Entry[];
  /** The codes that some real id has next, each with the visits to all the places under it. */
  branches(prefix: SemanticId): Map<number, number>;
}

interface Node {
  children: Map<number, Node>;
  entries: Entry[];
  /** Running totals of the entries' visits. */
  totals: number[];
}

const newNode = (): Node => ({ children: new Map(), entries: [], totals: [] });

/** Places by the prefixes of their ids. They are added in order of first visit, so the past is a prefix of each list. */
export class IdTrie {
  readonly #root = newNode();
  readonly #taken = new Set<string>();

  has(id: SemanticId): boolean {
    return this.#taken.has(String(id));
  }

  add(place: Place, id: SemanticId, visits: number): void {
    const entry = { place, id, visits };
    this.#taken.add(String(id));
    let node = this.#root;
    for (let level = 0; level <= LEVELS; level++) {
      node.entries.push(entry);
      node.totals.push((node.totals.at(-1) ?? 0) + visits);
      if (level < LEVELS) node = getOrCreate(node.children, id[level]!, newNode);
    }
  }

  /** The trie as it stood with `known` places. `unlisted` answers for any other place. */
  upTo(known: number, unlisted: (stop: Stop) => SemanticId): Ids {
    const nodeAt = (prefix: SemanticId) =>
      prefix.reduce<Node | undefined>((node, code) => node?.children.get(code), this.#root) ?? newNode();
    const sizeOf = ({ entries }: Node) => countBefore(entries, ({ place }) => place.index < known);
    const entryOf = (place: Place) => (place.index < known ? this.#root.entries[place.index] : undefined);
    return {
      of: (stop) => entryOf(stop.place)?.id ?? unlisted(stop),
      entryOf,
      under(prefix) {
        const node = nodeAt(prefix);
        return node.entries.slice(0, sizeOf(node));
      },
      branches(prefix) {
        const branches = new Map<number, number>();
        for (const [code, child] of nodeAt(prefix).children) {
          const size = sizeOf(child);
          if (size > 0) branches.set(code, child.totals[size - 1]!);
        }
        return branches;
      },
    };
  }
}
