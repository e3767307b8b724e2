import { LRUCache } from "lru-cache";
import { countBefore } from "../collections/sorted.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Point } from "../domain/geo.ts";
import type { Place, Stop, Trail, View } from "../domain/view.ts";
import type { Groups } from "./columns.ts";
import type { PlaceIndex } from "./place-index.ts";
import { Stay } from "./stops.ts";
import type { VisitLog } from "./visit-log.ts";

/** Derived values kept of each kind. They are counted by size, since with `max` the cache reserves all its room at once. */
export const DERIVED_KEPT = 50_000;
const newDerived = () => new LRUCache<Stop, object>({ maxSize: DERIVED_KEPT, sizeCalculation: () => 1 });

/** What people have said of users and places. It stands outside time. */
export interface Names {
  /** The time zone that an import named for each user. */
  zones: ReadonlyMap<string, string>;
  /** The place that each merged place is now part of. */
  merged: ReadonlyMap<string, string>;
}

export interface Indexes {
  log: VisitLog;
  spatial: PlaceIndex;
  names: Names;
  derived: WeakMap<object, LRUCache<Stop, object>>;
}

/** The first so many rows of one group, or of the whole log. */
class LoggedTrail implements Trail {
  readonly length: number;
  readonly #log: VisitLog;
  readonly #groups: Groups | undefined;
  readonly #group: number;

  constructor(log: VisitLog, length: number, groups?: Groups, group = 0) {
    this.length = length;
    this.#log = log;
    this.#groups = groups;
    this.#group = group;
  }

  at(index: number): Stop | undefined {
    const position = index < 0 ? this.length + index : index;
    return position >= 0 && position < this.length ? this.#stopAt(position) : undefined;
  }

  last(count: number): Stop[] {
    const stops: Stop[] = [];
    for (let at = Math.max(0, this.length - count); at < this.length; at++) stops.push(this.#stopAt(at));
    return stops;
  }

  #stopAt(position: number): Stop {
    return this.#log.stopAt(this.#groups ? this.#groups.rowsOf(this.#group)[position]! : position);
  }
}

/** The only door to the history. Every method applies the cutoff. */
export class AsOfView implements View {
  readonly cutoffMs: number;
  readonly #indexes: Indexes;
  readonly #log: VisitLog;

  constructor(indexes: Indexes, cutoffMs: number) {
    this.#indexes = indexes;
    this.#log = indexes.log;
    this.cutoffMs = cutoffMs;
  }

  #trail(groups: Groups, group: number | undefined): Trail {
    const known = group === undefined ? 0 : groups.countBefore(group, this.#log.atMs, this.cutoffMs);
    return new LoggedTrail(this.#log, known, groups, group);
  }

  /** A place from an inline visit, or from before the log was laid again, is found by its id. */
  #indexOf(place: Place): number | undefined {
    return this.#log.places[place.index] === place ? place.index : this.#log.placeIds.find(place.id);
  }

  visits(): Trail {
    return new LoggedTrail(this.#log, this.#log.rowsBefore(this.cutoffMs));
  }

  visitsBy(user: string): Trail {
    return this.#trail(this.#log.byUser, this.#log.users.find(user));
  }

  visitsTo(place: Place): Trail {
    return this.#trail(this.#log.byPlace, this.#indexOf(place));
  }

  visitsAfter(place: Place): Trail {
    return this.#trail(this.#log.byOrigin, this.#indexOf(place));
  }

  visitsInCell(cell: string): Trail {
    return this.#trail(this.#log.byCell, this.#log.cells.find(cell));
  }

  endOf(stop: Stop): number | null {
    return Stay.endOf(stop, this.cutoffMs);
  }

  zoneOf(user: string): string | undefined {
    return this.#indexes.names.zones.get(user);
  }

  place(id: string): Place | undefined {
    const index = this.#log.placeIds.find(this.#indexes.names.merged.get(id) ?? id);
    return index !== undefined && index < this.placeCount() ? this.#log.places[index] : undefined;
  }

  placeCount(): number {
    return this.#log.placesBefore(this.cutoffMs);
  }

  places(): Place[] {
    return this.#log.places.slice(0, this.placeCount());
  }

  users(): string[] {
    const { all } = this.#log.users;
    const known = countBefore(all, (user) => this.visitsBy(user).length > 0);
    return all.slice(0, known);
  }

  nearest(point: Point, count: number): Place[] {
    return this.#indexes.spatial.nearest(point, count, this.placeCount());
  }

  before(cutoffMs: number): View {
    return new AsOfView(this.#indexes, Math.min(cutoffMs, this.cutoffMs));
  }

  derive<T extends object>(stop: Stop, compute: (stop: Stop, earlier: View) => T): T {
    const values = getOrCreate(this.#indexes.derived, compute, newDerived);
    return getOrCreate(values, stop, () => compute(stop, this.before(stop.atMs))) as T;
  }
}
