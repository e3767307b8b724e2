import type { Point, Position } from "./geo.ts";
import type { Moment } from "./time.ts";
import type { PlaceDetails } from "./visit.ts";

/** A place as its earliest visit described it. Coordinates are NaN when unknown. */
export interface Place extends Point, Position {
  readonly id: string;
  /** Dense, in order of first visit, so later rows never change it. Use it for arrays and to break ties. */
  readonly index: number;
  readonly name: string | null;
  /** UNCATEGORISED when unknown. */
  readonly category: string;
  /** Geohash of precision 5 (IntentPOI eq. 5), or "" without coordinates. */
  readonly cell: string;
}

export const UNCATEGORISED = "Uncategorised";

/** A place in plain JSON, with null for what is unknown. */
export function detailsOf({ name, category, lat, lon, cell }: Place): PlaceDetails {
  return {
    name,
    category: category === UNCATEGORISED ? null : category,
    lat: cell === "" ? null : lat,
    lon: cell === "" ? null : lon,
  };
}

/** A visit in the history. It links backwards only, and only a view tells its end, so it reveals nothing later. */
export interface Stop extends Moment {
  readonly user: string;
  readonly place: Place;
  /** Local time of day, in [0, 24). */
  readonly hour: number;
  /** Days since 1970-01-01 on the local calendar. */
  readonly day: number;
  /** The same user's visit before this one. */
  readonly previous: Stop | undefined;
  /** How many visits the user had made before this one. */
  readonly ordinal: number;
}

/** A visit with nothing of its user or place but the category. */
export interface Outline extends Moment {
  readonly category: string;
  readonly previous: { readonly atMs: number; readonly category: string } | undefined;
  /** Whether its place is among the user's last few before it. */
  readonly isReturn: boolean;
}

/** Visits in time order, ties in import order. */
export interface Trail {
  readonly length: number;
  /** Like `Array.at`: -1 is the latest. */
  at(index: number): Stop | undefined;
  /** The latest `count` visits, oldest first. */
  last(count: number): Stop[];
}

/** Everything that was known strictly before one instant. Opening one is free, and each trail costs a binary search. */
export interface View {
  readonly cutoffMs: number;
  /** Everyone's visits. */
  visits(): Trail;
  /**
   * One of everyone's visits, counted from 0, with its return sought `depth` visits back. It makes no stop or place, so
   * a sample of a large workspace stays cheap.
   */
  outlineAt(index: number, depth: number): Outline | undefined;
  visitsBy(user: string): Trail;
  visitsTo(place: Place): Trail;
  /** The visits that came straight after one to `place`. */
  visitsAfter(place: Place): Trail;
  visitsInCell(cell: string): Trail;
  /**
   * When a visit ended, if that was at the cutoff or before. A stay in progress gives null, as does a visit with no
   * end: to tell them apart would be to know the future.
   */
  endOf(stop: Stop): number | null;
  /** The time zone that was last named for this user's visits, if any was. */
  zoneOf(user: string): string | undefined;
  /** The id of a merged place gives the place that it is now part of. */
  place(id: string): Place | undefined;
  placeCount(): number;
  /** In order of first visit. */
  places(): Place[];
  /** In order of first visit. */
  users(): string[];
  /** The nearest places, nearest first. */
  nearest(point: Point, count: number): Place[];
  /** The same history at an earlier time. It can never widen the view. */
  before(cutoffMs: number): View;
  /**
   * Remembers a value derived from a visit and what came before it, while it is among the latest used. It cannot go
   * stale, because a visit is replaced whenever an earlier one arrives or changes. A `lasting` value must hold no stop
   * or place, and is kept when those are let go.
   */
  derive<T extends object>(stop: Stop, compute: (stop: Stop, earlier: View) => T, options?: { lasting: boolean }): T;
}
