import { countBefore } from "../../core/sorted.ts";
import { getOrCreate } from "../../core/tally.ts";
import type { Place, Stop, View } from "../../core/view.ts";
import type { PlaceEntry, Visit } from "../../core/visit.ts";
import { AsOfView, type Indexes } from "./as-of-view.ts";
import { PlaceIndex } from "./place-index.ts";
import { byTime, makePlace, makeStop, visitOf } from "./stops.ts";

const newList = (): Stop[] => [];

/**
 * All visits in memory, as time-sorted lists that only grow at their ends. What was known at any instant is
 * therefore a prefix of each list, and a view of the past costs a binary search.
 *
 * @example
 * const history = new History().add(visits);
 * history.before(Date.parse("2012-12-21T13:00Z")).visitsBy("349").last(10);
 */
export class History {
  readonly #indexes: Indexes;
  readonly #table: Map<string, PlaceEntry>;

  /** `table` fills what a place's first visit lacks. */
  constructor(table: PlaceEntry[] = []) {
    const places: Place[] = [];
    this.#table = new Map(table.map((entry) => [entry.place, entry]));
    this.#indexes = {
      stops: [],
      places,
      byUser: new Map(),
      byPlace: new Map(),
      byCell: new Map(),
      spatial: new PlaceIndex(places),
      derived: new WeakMap(),
    };
  }

  /** The time of the latest visit, or -Infinity. */
  get endMs(): number {
    return this.#indexes.stops.at(-1)?.atMs ?? -Infinity;
  }

  before(cutoffMs: number): View {
    return new AsOfView(this.#indexes, cutoffMs);
  }

  /** Adds distinct visits, in any order. Those already here that are later than one of them are laid again. */
  add(visits: readonly Visit[]): this {
    const sorted = visits.toSorted(byTime);
    const later = this.#removeAfter(sorted[0]?.atMs ?? Infinity);
    for (const visit of later.length === 0 ? sorted : later.concat(sorted).sort(byTime)) this.#append(visit);
    return this;
  }

  #append(visit: Visit): void {
    const { stops, byUser, byPlace, byCell } = this.#indexes;
    const record = byPlace.get(visit.place) ?? this.#addPlace(visit);
    const own = getOrCreate(byUser, visit.user, newList);
    const stop = makeStop(visit.user, record.place, visit, own.at(-1));
    stops.push(stop);
    own.push(stop);
    record.arrivals.push(stop);
    getOrCreate(byCell, record.place.cell, newList).push(stop);
    if (stop.previous) byPlace.get(stop.previous.place.id)!.departures.push(stop);
  }

  #addPlace(visit: Visit) {
    const { places, byPlace } = this.#indexes;
    const listed = this.#table.get(visit.place);
    const { lat, lon } = visit.lat === null && listed ? listed : visit;
    const category = visit.category ?? listed?.category ?? null;
    const name = visit.name ?? listed?.name ?? null;
    const place = makePlace({ place: visit.place, lat, lon, category, name }, places.length);
    const record = { place, arrivals: newList(), departures: newList() };
    places.push(place);
    byPlace.set(place.id, record);
    return record;
  }

  #removeAfter(atMs: number): Visit[] {
    const { stops, places, byUser, byPlace, byCell, spatial } = this.#indexes;
    const removed = stops.splice(countBefore(stops, (stop) => stop.atMs <= atMs));
    for (const { user, place, previous } of removed.toReversed()) {
      const { arrivals } = byPlace.get(place.id)!;
      arrivals.pop();
      byCell.get(place.cell)!.pop();
      byUser.get(user)!.pop();
      if (previous) byPlace.get(previous.place.id)!.departures.pop();
      else byUser.delete(user);
      if (arrivals.length === 0) {
        byPlace.delete(place.id);
        places.pop();
      }
    }
    spatial.truncate(places.length);
    return removed.map(visitOf);
  }
}
