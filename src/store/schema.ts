import { type Generated, type Kysely, sql } from "kysely";
import { WhitherError } from "../domain/errors.ts";
import type { Visit } from "../domain/visit.ts";
import type { Backend } from "./backend.ts";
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
  workspace: Revision & { format: number };
  visits: PlaceColumns & { seq: number; user_id: string; at_ms: number; offset_min: number; trip: string | null };
  places: PlaceColumns;
  lessons: { seq: number; id: string; user_id: string; json: string };
  fitted: { kind: string; reach_ms: number; json: string };
  predictions: {
    seq: Generated<number>;
    id: string;
    user_id: string;
    at_ms: number | null;
    topology: string;
    created_ms: number;
    json: string | null;
  };
  replies: { key: string; users: string; json: string };
  snapshot: { part: number; basis: string; visits: number; bytes: Buffer };
}

export type Database = Kysely<Tables>;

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
] as const;

type ValuesOf<Columns extends readonly (keyof Tables["visits"])[]> = {
  -readonly [At in keyof Columns]: Tables["visits"][Columns[At]];
};
export type VisitRow = ValuesOf<typeof VISIT_COLUMNS>;

export function rowOf({ user, place, atMs, offsetMin, lat, lon, category, name, trip }: Visit, seq: number): VisitRow {
  return [seq, user, place, atMs, offsetMin, lat, lon, category, name, trip];
}

export function visitOf([, user, place, atMs, offsetMin, lat, lon, category, name, trip]: VisitRow): Visit {
  return { user, place, atMs, offsetMin, lat, lon, category, name, trip };
}

/** Finds duplicates, and gives the time order. */
export const VISIT_INDEX = "create unique index visits_once on visits (at_ms, user_id, place_id)";

/** The statements that lead to each format from the one before. Add to the end; never change one that has shipped. */
const MIGRATIONS: ((types: Backend["types"]) => string[])[] = [
  ({ id, key, serialKey }) => [
    `create table workspace (format integer not null, epoch bigint not null, visits bigint not null,
       places bigint not null, lessons bigint not null, fitted bigint not null)`,
    "insert into workspace values (0, 0, 0, 0, 0, 0)",
    `create table visits (seq ${key}, user_id ${id} not null, place_id ${id} not null, at_ms bigint not null,
       offset_min integer not null, lat double precision, lon double precision, category text, name text, trip text)`,
    VISIT_INDEX,
    `create table places (place_id ${id} primary key, lat double precision, lon double precision,
       category text, name text)`,
    `create table lessons (seq ${key}, id ${id} not null unique, user_id ${id} not null, json text not null)`,
    `create table fitted (kind ${id} primary key, reach_ms double precision not null, json text not null)`,
    `create table predictions (seq ${serialKey}, id ${id} not null unique, user_id ${id} not null, at_ms bigint,
       topology text not null, created_ms double precision not null, json text)`,
    "create index predictions_asked on predictions (user_id, at_ms)",
    "create index predictions_made on predictions (created_ms)",
    `create table replies (key ${id} primary key, users text not null, json text not null)`,
  ],
  ({ bytes }) => [
    `create table snapshot (part integer primary key, basis text not null, visits bigint not null,
       bytes ${bytes} not null)`,
  ],
];

export const FORMAT = MIGRATIONS.length;

/** 0 for a database that holds no workspace yet. It only reads, so a newer workspace is refused untouched. */
export async function formatOf(backend: Backend, db: Database = backend.db): Promise<number> {
  if (!(await backend.hasTables(db))) return 0;
  const { format } = await db.selectFrom("workspace").select("format").executeTakeFirstOrThrow();
  if (format <= FORMAT) return format;
  throw new WhitherError(
    "workspace",
    `The workspace ${backend.location} has format ${format}, and this version of Whither reads up to ${FORMAT}.`,
    "Upgrade Whither. Nothing was changed.",
  );
}

export function migrate(backend: Backend): Promise<void> {
  return backend.db.transaction().execute(async (trx) => {
    await backend.lockSchema(trx);
    for (const migration of MIGRATIONS.slice(await formatOf(backend, trx))) {
      for (const statement of migration(backend.types)) await sql.raw(statement).execute(trx);
    }
    await trx.updateTable("workspace").set({ format: FORMAT }).execute();
  });
}
