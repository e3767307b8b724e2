import { type Expression, type Generated, type Kysely, type SqlBool, sql } from "kysely";
import type { Detail, Visit } from "../domain/visit.ts";
import type { Revision } from "./store.ts";

interface PlaceColumns {
  place_id: string;
  lat: number | null;
  lon: number | null;
  category: string | null;
  name: string | null;
}

/** JSON is kept as text, which both databases give back unchanged. */
export interface Tables {
  /** One row. Writers lock it first, so that its numbers grow in commit order. */
  workspace: Revision & {
    format: number;
    index_name: string | null;
    /** What last deleted personal data, until the files have been rewritten without its bytes. */
    leftovers: "forget" | "removal" | null;
  };
  visits: PlaceColumns & {
    seq: number;
    user_id: string;
    at_ms: number;
    offset_min: number;
    trip: string | null;
    until_ms: number | null;
    /** The names of the details that were copied from other rows, with commas between. */
    borrowed: string | null;
  };
  /** Exists only during an import. */
  staged: Tables["visits"];
  /** The rows of every `--places` table. What a later one says replaces what an earlier one said. */
  listings: PlaceColumns & { seq: Generated<number>; import_id: number | null };
  /** A person's own word on a place, which stands above every row. `users` had visited it when it was merged. */
  corrections: PlaceColumns & { merged_into: string | null; users: string | null };
  /** `own` are the numbers of the visits that it wrote, and `repeated` of those that it found stored, as spans. */
  imports: { id: number; json: string; own: string; repeated: string };
  zones: { seq: Generated<number>; user_id: string; import_id: number; zone: string };
  /** Visits that an import removed, each with its lessons and the number of the visit that took its place. */
  replaced: { seq: number; user_id: string; import_id: number; by_seq: number; json: string };
  lessons: { seq: number; id: string; user_id: string; at_ms: number; json: string };
  fitted: { kind: string; reach_ms: number; users: string; json: string };
  predictions: {
    seq: Generated<number>;
    id: string;
    user_id: string;
    at_ms: number | null;
    topology: string;
    created_ms: number;
    made_by: string | null;
    edited: number;
    json: string | null;
  };
  /** Whose data a run holds, with its transcript and, while it rests, its packed thread. Both are compressed. */
  transcripts: { id: string; holds: string; bytes: Buffer; thread: Buffer | null };
  replies: { key: string; users: string; json: string };
  /** The changes to stored visits since the index was built. */
  edits: { epoch: number; json: string };
  index_parts: { part: number; bytes: Buffer };
}

export type Database = Kysely<Tables>;

/** Picks rows of visits. A long list of numbers takes several. */
export type Condition = Expression<SqlBool>;

/** Visits travel to and from the drivers as arrays in this order, which is several times quicker than objects. */
export const VISIT_COLUMNS = [
  "seq",
  "user_id",
  "place_id",
  "at_ms",
  "offset_min",
  "lat",
  "lon",
  "category",
  "name",
  "trip",
  "until_ms",
  "borrowed",
] as const;

type ValuesOf<Columns extends readonly (keyof Tables["visits"])[]> = {
  -readonly [At in keyof Columns]: Tables["visits"][Columns[At]];
};
export type VisitRow = ValuesOf<typeof VISIT_COLUMNS>;

export function rowOf(visit: Visit, seq: number): VisitRow {
  const { user, place, atMs, offsetMin, lat, lon, category, name, trip, untilMs = null, borrowed } = visit;
  return [seq, user, place, atMs, offsetMin, lat, lon, category, name, trip, untilMs, borrowed?.join() || null];
}

export function visitOf([, user, place, atMs, offsetMin, lat, lon, category, name, trip, untilMs]: VisitRow): Visit {
  return { user, place, atMs, offsetMin, lat, lon, category, name, trip, untilMs };
}

/** A visit with its number in the workspace. */
export type StoredVisit = Visit & { seq: number };

export function borrowedIn(column: string | null): Detail[] {
  return (column?.split(",").filter(Boolean) ?? []) as Detail[];
}

export function storedOf(row: VisitRow): StoredVisit {
  const visit = Object.assign(visitOf(row), { seq: row[0] });
  if (row[11] !== null) visit.borrowed = borrowedIn(row[11]);
  return visit;
}

/** Whether a column of JSON holds exactly this string. Unlike LIKE, it needs no escaping and minds case. */
export function mentions(column: string, text: string) {
  return sql<SqlBool>`replace(${sql.ref(column)}, ${JSON.stringify(text)}, '') <> ${sql.ref(column)}`;
}
