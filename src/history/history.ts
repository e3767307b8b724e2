import { countBefore } from "../collections/sorted.ts";
import type { View } from "../domain/view.ts";
import type { PackedVisits, PlaceEntry, Visit } from "../domain/visit.ts";
import { AsOfView, type Indexes, type Names } from "./as-of-view.ts";
import { PlaceIndex } from "./place-index.ts";
import { byTime } from "./stops.ts";
import { VisitLog } from "./visit-log.ts";

/**
 * All visits in memory, as time-sorted lists that only grow at their ends. What was known at any instant is
 * therefore a prefix of each list, and a view of the past costs a binary search.
 *
 * @example
 * const history = new History().add(visits);
 * history.before(Date.parse("2012-12-21T13:00Z")).visitsBy("349").last(10);
 */
export class History {
  /** How many visits `add` has laid, counting those that it laid again. */
  laid = 0;
  readonly #log = new VisitLog();
  readonly names: Names = { zones: new Map(), merged: new Map() };
  readonly #indexes: Indexes = {
    log: this.#log,
    spatial: new PlaceIndex(this.#log.places),
    names: this.names,
    derived: new WeakMap(),
  };
  readonly #table: Map<string, PlaceEntry>;

  /** `table` fills what a place's first visit lacks. `packed` is from a history with the same table. */
  constructor(table: PlaceEntry[] = [], packed?: PackedVisits) {
    this.#table = new Map(table.map((entry) => [entry.place, entry]));
    if (packed) this.#log.unpack(packed);
  }

  /** The time of the latest visit, or -Infinity. */
  get endMs(): number {
    return this.#log.atMs[this.#log.length - 1] ?? -Infinity;
  }

  /** The earliest cutoff at which every visit and every end is known. */
  get completeMs(): number {
    return Math.max(0, this.endMs + 1, this.#log.latestEndMs);
  }

  before(cutoffMs: number): View {
    return new AsOfView(this.#indexes, cutoffMs);
  }

  /** Adds distinct visits, in any order. Those already here that are later than one of them are laid again. */
  add(visits: readonly Visit[]): this {
    const log = this.#log;
    const sorted = visits.toSorted(byTime);
    const fromMs = sorted[0]?.atMs ?? Infinity;
    const later = log.removeFrom(countBefore(log.atMs, (atMs) => atMs <= fromMs, log.length));
    this.#indexes.spatial.truncate(log.places.length);
    log.append(later.length === 0 ? sorted : later.concat(sorted).sort(byTime), (first) => this.#describe(first));
    this.laid += later.length + sorted.length;
    return this;
  }

  pack(): PackedVisits {
    return this.#log.pack();
  }

  #describe(first: Visit): PlaceEntry {
    const listed = this.#table.get(first.place);
    const { lat, lon } = first.lat === null && listed ? listed : first;
    const category = first.category ?? listed?.category ?? null;
    return { place: first.place, lat, lon, category, name: first.name ?? listed?.name ?? null };
  }
}
