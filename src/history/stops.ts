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

export function visitOf({ user, place, atMs, offsetMin }: Stop): Visit {
  return { user, atMs, offsetMin, trip: null, place: place.id, ...detailsOf(place) };
}
