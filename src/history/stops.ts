import geohash from "ngeohash";
import { positionOf } from "../domain/geo.ts";
import type { Moment } from "../domain/time.ts";
import { detailsOf, type Place, type Stop, UNCATEGORISED } from "../domain/view.ts";
import type { PlaceEntry, Visit } from "../domain/visit.ts";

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

export function byTime(first: Moment, second: Moment): number {
  return first.atMs - second.atMs;
}

/** A visit that describes its place as the history does, and has no end. */
export function visitOf({ user, place, atMs, offsetMin }: Stop): Visit {
  return { user, atMs, offsetMin, trip: null, place: place.id, ...detailsOf(place) };
}

/** What every stop is made from. It keeps the visit's end where an agent that holds the stop cannot read it. */
export abstract class Stay {
  readonly #lengthMs: number | null;

  constructor(atMs: number, untilMs: number | null) {
    this.#lengthMs = untilMs === null ? null : untilMs - atMs;
  }

  /** A stop's end, if it is known at the cutoff. */
  static endOf(stop: Stop, cutoffMs: number): number | null {
    if (!(#lengthMs in stop) || stop.#lengthMs === null) return null;
    const untilMs = stop.atMs + stop.#lengthMs;
    return untilMs <= cutoffMs ? untilMs : null;
  }
}
