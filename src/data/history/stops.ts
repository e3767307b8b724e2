import geohash from "ngeohash";
import { positionOf } from "../../core/geo.ts";
import { countBefore } from "../../core/sorted.ts";
import { localDay, localHour, type Moment } from "../../core/time.ts";
import { detailsOf, type Place, type Stop, type Trail, UNCATEGORISED } from "../../core/view.ts";
import type { PlaceEntry, Visit } from "../../core/visit.ts";

const CELL_PRECISION = 5;

export function makePlace(entry: PlaceEntry, index: number): Place {
  const lat = entry.lat ?? Number.NaN;
  const lon = entry.lon ?? Number.NaN;
  const { x, y, z } = positionOf({ lat, lon });
  const cell = Number.isNaN(lat + lon) ? "" : geohash.encode(lat, lon, CELL_PRECISION);
  return {
    id: entry.place,
    index,
    name: entry.name,
    category: entry.category ?? UNCATEGORISED,
    lat,
    lon,
    x,
    y,
    z,
    cell,
  };
}

export function makeStop(user: string, place: Place, moment: Moment, previous: Stop | undefined): Stop {
  return {
    user: previous?.user ?? user,
    place,
    atMs: moment.atMs,
    offsetMin: moment.offsetMin,
    hour: localHour(moment),
    day: localDay(moment),
    previous,
    ordinal: previous ? previous.ordinal + 1 : 0,
  };
}

/** The prefix of a time-sorted list that lies before a cutoff. */
export class TrailBefore implements Trail {
  readonly length: number;
  readonly #stops: readonly Stop[];

  constructor(stops: readonly Stop[], cutoffMs: number) {
    this.#stops = stops;
    this.length = countBefore(stops, (stop) => stop.atMs < cutoffMs);
  }

  at(index: number): Stop | undefined {
    const position = index < 0 ? this.length + index : index;
    return position >= 0 && position < this.length ? this.#stops[position] : undefined;
  }

  last(count: number): Stop[] {
    return this.#stops.slice(Math.max(0, this.length - count), this.length);
  }
}

export function byTime(first: Moment, second: Moment): number {
  return first.atMs - second.atMs;
}

export function visitOf({ user, place, atMs, offsetMin }: Stop): Visit {
  return { user, atMs, offsetMin, trip: null, place: place.id, ...detailsOf(place) };
}
