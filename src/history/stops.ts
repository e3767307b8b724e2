import geohash from "ngeohash";
import { positionOf } from "../domain/geo.ts";
import type { Moment } from "../domain/time.ts";
import { detailsOf, type Place, type Stop, UNCATEGORISED } from "../domain/view.ts";
import type { PlaceDetails, PlaceEntry, Visit } from "../domain/visit.ts";

const CELL_PRECISION = 5;

/** A geohash, or "" without coordinates. */
export function cellOf({ lat, lon }: Pick<PlaceEntry, "lat" | "lon">): string {
  return lat === null || lon === null ? "" : geohash.encode(lat, lon, CELL_PRECISION);
}

/** A place that remembers, unseen by agents, its number in the log that it came from. */
export class NumberedPlace implements Place {
  readonly id: string;
  readonly index: number;
  readonly name: string | null;
  readonly category: string;
  readonly lat: number;
  readonly lon: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly cell: string;
  readonly #log: object | undefined;
  readonly #number: number | undefined;

  constructor(entry: PlaceEntry, index: number, log?: object, number?: number) {
    this.id = entry.place;
    this.index = index;
    this.name = entry.name;
    this.category = entry.category ?? UNCATEGORISED;
    this.lat = entry.lat ?? Number.NaN;
    this.lon = entry.lon ?? Number.NaN;
    ({ x: this.x, y: this.y, z: this.z } = positionOf(this));
    this.cell = cellOf(entry);
    this.#log = log;
    this.#number = number;
  }

  static numberIn(log: object, place: Place): number | undefined {
    return #log in place && place.#log === log ? place.#number : undefined;
  }
}

/** What is said of places apart from their visits. It stands outside time. */
export interface Descriptions {
  /** From `--places` tables. They fill what a place's first visit lacks. */
  listed: Map<string, PlaceDetails>;
  /** A person's own corrections, which stand above both. */
  corrected: Map<string, PlaceDetails>;
}

export function describer({ listed, corrected }: Descriptions): (first: PlaceEntry) => PlaceEntry {
  return (first) => {
    const [set, table] = [corrected.get(first.place), listed.get(first.place)];
    const { lat, lon } = set?.lat != null ? set : first.lat === null && table ? table : first;
    const category = set?.category ?? first.category ?? table?.category ?? null;
    return { place: first.place, lat, lon, category, name: set?.name ?? first.name ?? table?.name ?? null };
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
