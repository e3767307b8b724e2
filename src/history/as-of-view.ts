import { getOrCreate } from "../collections/tally.ts";
import type { Point } from "../domain/geo.ts";
import type { Outline, Place, Stop, Trail, View } from "../domain/view.ts";
import type { RowList } from "./index/row-list.ts";
import type { LoggedStops } from "./logged-stops.ts";
import type { PlaceIndex } from "./place-index.ts";
import { NumberedPlace, Stay } from "./stops.ts";
import type { VisitLog } from "./visit-log.ts";

/** What people have said of users and places. It stands outside time. */
export interface Names {
  /** The time zone that an import named for each user. */
  zones: ReadonlyMap<string, string>;
  /** The place that each merged place is now part of. */
  merged: ReadonlyMap<string, string>;
}

export interface Sources {
  stops: LoggedStops;
  spatial: PlaceIndex;
  names: Names;
}

/** The rows of a list that come before a cutoff. */
class LoggedTrail implements Trail {
  readonly length: number;
  readonly #stops: LoggedStops;
  readonly #list: RowList;

  constructor(stops: LoggedStops, list: RowList, cutoffMs: number) {
    this.length = list.countBefore(cutoffMs);
    this.#stops = stops;
    this.#list = list;
  }

  at(index: number): Stop | undefined {
    const row = index < this.length ? this.#list.find(index < 0 ? this.length + index : index) : undefined;
    return row === undefined ? undefined : this.#stops.stop(row);
  }

  last(count: number): Stop[] {
    const stops: Stop[] = [];
    // The list is shorter if a visit has been removed since the trail was opened.
    const end = Math.min(this.length, this.#list.length);
    for (let at = Math.max(0, end - count); at < end; at++) stops.push(this.#stops.stop(this.#list.at(at)));
    return stops;
  }
}

/** The only door to the history. Every method applies the cutoff. */
export class AsOfView implements View {
  readonly cutoffMs: number;
  readonly #sources: Sources;
  readonly #log: VisitLog;
  /** Every look-up of a place needs the count. */
  #places: { edits: number; count: number } | undefined;

  constructor(sources: Sources, cutoffMs: number) {
    this.#sources = sources;
    this.#log = sources.stops.log;
    this.cutoffMs = cutoffMs;
  }

  #trail(list: RowList): Trail {
    return new LoggedTrail(this.#sources.stops, list, this.cutoffMs);
  }

  /** A place from an inline visit, or from an earlier index, is found by its id. */
  #numberOf(place: Place): number | undefined {
    return NumberedPlace.numberIn(this.#log, place) ?? this.#log.places.find(place.id);
  }

  #firsts<T>(list: RowList, read: (row: number) => T): T[] {
    return Array.from({ length: list.countBefore(this.cutoffMs) }, (_, at) => read(list.at(at)));
  }

  visits(): Trail {
    return this.#trail(this.#log.everyone);
  }

  outlineAt(index: number, depth: number): Outline | undefined {
    const log = this.#log;
    const { rows } = log;
    const row = log.everyone.find(index);
    if (row === undefined || rows.atMs(row) >= this.cutoffMs) return undefined;
    const [own, place] = [log.byUser.of(rows.user(row)), rows.place(row)];
    const ordinal = own.positionOf(row);
    let isReturn = false;
    for (let at = Math.max(0, ordinal - depth); at < ordinal; at++) isReturn ||= rows.place(own.at(at)) === place;
    const before = own.find(ordinal - 1);
    return {
      atMs: rows.atMs(row),
      offsetMin: rows.offsetMin(row),
      category: log.categoryOf(place),
      previous:
        before === undefined ? undefined : { atMs: rows.atMs(before), category: log.categoryOf(rows.place(before)) },
      isReturn,
    };
  }

  visitsBy(user: string): Trail {
    return this.#trail(this.#log.byUser.of(this.#log.users.find(user)));
  }

  visitsTo(place: Place): Trail {
    return this.#trail(this.#log.byPlace.of(this.#numberOf(place)));
  }

  visitsAfter(place: Place): Trail {
    return this.#trail(this.#log.byOrigin.of(this.#numberOf(place)));
  }

  visitsInCell(cell: string): Trail {
    return this.#trail(this.#log.byCell.of(this.#log.cells.find(cell)));
  }

  endOf(stop: Stop): number | null {
    return Stay.endOf(stop, this.cutoffMs);
  }

  zoneOf(user: string): string | undefined {
    return this.#sources.names.zones.get(user);
  }

  place(id: string): Place | undefined {
    const number = this.#log.places.find(this.#sources.names.merged.get(id) ?? id);
    const isKnown = number !== undefined && this.#log.orderOf(number) < this.placeCount();
    return isKnown ? this.#sources.stops.place(number) : undefined;
  }

  placeCount(): number {
    const { placeFirsts, edits } = this.#log;
    if (this.#places?.edits !== edits) this.#places = { edits, count: placeFirsts.countBefore(this.cutoffMs) };
    return this.#places.count;
  }

  places(): Place[] {
    const { placeFirsts, rows } = this.#log;
    return this.#firsts(placeFirsts, (row) => this.#sources.stops.place(rows.place(row)));
  }

  users(): string[] {
    const { userFirsts, users, rows } = this.#log;
    return this.#firsts(userFirsts, (row) => users.nameOf(rows.user(row)));
  }

  nearest(point: Point, count: number): Place[] {
    return this.#sources.spatial.nearest(point, count, this.placeCount(), this.#sources.stops);
  }

  before(cutoffMs: number): View {
    return new AsOfView(this.#sources, Math.min(cutoffMs, this.cutoffMs));
  }

  derive<T extends object>(stop: Stop, compute: (stop: Stop, earlier: View) => T, options?: { lasting: boolean }): T {
    const kept = this.#sources.stops.derived(compute, options?.lasting);
    return getOrCreate(kept, stop, () => compute(stop, this.before(stop.atMs))) as T;
  }
}
