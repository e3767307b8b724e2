import { DAY_MS } from "../../domain/time.ts";

/** Raise it with any change to this file: stored indexes of another version are built again. */
export const INDEX_VERSION = 2;

/** Texts with a hash table over them. Each is a JSON array that begins with the name. */
export interface NamesLayout {
  count: number;
  texts: number;
  /** Where each text begins, in bytes from `texts`, and where the last ends. */
  offsets: number;
  /** Open addressing. A bucket holds a name's number plus 1. */
  buckets: number;
  bucketCount: number;
}

/** Lists of rows in time order, one after another. */
export interface GroupsLayout {
  count: number;
  /** Where each list begins, and where the last ends. */
  starts: number;
  /** Null if the lists are the rows themselves, in order. */
  rows: number | null;
}

export const GROUPINGS = ["everyone", "userFirsts", "placeFirsts", "byUser", "byPlace", "byOrigin", "byCell"] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** What the rows themselves say, which a history otherwise does not keep. */
export interface RowCounts {
  located: number;
  categories: [category: string, visits: number][];
}

/**
 * Where things are in an index, which is one run of 32-bit words that is read a page at a time. Rows are stored user by
 * user, and users by where they were first seen, because a prediction reads the pasts of people in one area.
 * Places are numbered by their first visit.
 */
export interface Layout extends Record<Grouping, GroupsLayout> {
  words: number;
  rows: number;
  records: number;
  users: NamesLayout;
  places: NamesLayout;
  cells: NamesLayout;
  cellOfPlace: number;
  categories: NamesLayout;
  categoryOfPlace: number;
  /** A KDBush of the places with coordinates, and the number of each. */
  tree: { at: number; bytes: number; places: number };
  latestEndMs: number | null;
  counts: RowCounts;
}

/** The words of a row's record. `rank` is its place in time order, which settles ties. */
export const FIELD = { day: 0, clockMs: 1, endClockMs: 2, offsetAndDays: 3, user: 4, place: 5, rank: 6 } as const;
export const RECORD_WORDS = 7;

/** Writes a visit's times. The low half of `offsetAndDays` counts the UTC days that a stay touches: 0 if it has no end. */
export function writeTimes(records: Int32Array, at: number, atMs: number, untilMs: number, offsetMin: number): void {
  const [day, endDay] = [Math.floor(atMs / DAY_MS), Math.floor(untilMs / DAY_MS)];
  records[at + FIELD.day] = day;
  records[at + FIELD.clockMs] = atMs - day * DAY_MS;
  records[at + FIELD.endClockMs] = untilMs - endDay * DAY_MS;
  records[at + FIELD.offsetAndDays] = (offsetMin << 16) | (endDay - day + 1);
}
