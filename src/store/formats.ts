import { sql } from "kysely";
import { WhitherError } from "../domain/errors.ts";
import type { Backend } from "./backend.ts";
import { upgradeRows } from "./format-3.ts";
import type { Database } from "./schema.ts";

/** Finds duplicates, and gives the time order. */
export const VISIT_INDEX = "create unique index visits_once on visits (at_ms, user_id, place_id)";

type Migration = (types: Backend["types"]) => string[];

const OLDEST_FORMAT = 2;

/** What makes the oldest format, and then each from the one before. Never change one that has shipped. */
const MIGRATIONS: Migration[] = [
  ({ id, key, serialKey, bytes }) => [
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
    `create table snapshot (part integer primary key, basis text not null, visits bigint not null,
       bytes ${bytes} not null)`,
  ],
  ({ id, key, serialKey, bytes }) => [
    "alter table workspace add column unlearned bigint not null default 0",
    "alter table workspace add column imports bigint not null default 0",
    "alter table workspace add column zones bigint not null default 0",
    "alter table workspace add column leftovers text",
    "alter table visits add column until_ms bigint",
    "alter table visits add column borrowed text",
    "alter table workspace add column index_name text",
    "drop table snapshot",
    `create table index_parts (part integer primary key, bytes ${bytes} not null)`,
    `create table edits (epoch ${key}, json text not null)`,
    "alter table lessons add column at_ms bigint not null default 0",
    "create index lessons_learned on lessons (user_id, at_ms)",
    "alter table fitted add column users text not null default '[]'",
    "alter table predictions add column made_by text",
    "alter table predictions add column edited integer not null default 0",
    "create index predictions_makers on predictions (made_by, seq) where made_by is not null",
    `create table transcripts (id ${id} primary key, holds text not null, bytes ${bytes} not null, thread ${bytes})`,
    `create table imports (id ${key}, json text not null, own text not null, repeated text not null)`,
    `create table zones (seq ${serialKey}, user_id ${id} not null, import_id bigint not null, zone text not null)`,
    "create index zones_users on zones (user_id)",
    `create table replaced (seq ${key}, user_id ${id} not null, import_id bigint not null, by_seq bigint not null,
       json text not null)`,
    `create table listings (seq ${serialKey}, import_id bigint, place_id ${id} not null, lat double precision,
       lon double precision, category text, name text)`,
    "insert into listings (place_id, lat, lon, category, name) select * from places",
    "create index listings_places on listings (place_id)",
    "drop table places",
    `create table corrections (place_id ${id} primary key, merged_into ${id}, users text, lat double precision,
       lon double precision, category text, name text)`,
  ],
];

export const FORMAT = OLDEST_FORMAT + MIGRATIONS.length - 1;

/** 0 for a database that holds no workspace yet. It only reads, so an unknown format is refused untouched. */
export async function formatOf(backend: Backend, db: Database = backend.db): Promise<number> {
  if (!(await backend.hasTables(db))) return 0;
  const { format } = await db.selectFrom("workspace").select("format").executeTakeFirstOrThrow();
  if (format >= OLDEST_FORMAT && format <= FORMAT) return format;
  throw new WhitherError(
    "workspace",
    `The workspace ${backend.location} has format ${format}, and this version of Whither reads ${OLDEST_FORMAT} to ${FORMAT}.`,
    `${format > FORMAT ? "Upgrade Whither" : "Import into a new workspace"}. Nothing was changed.`,
  );
}

export function migrate(backend: Backend): Promise<void> {
  return backend.db.transaction().execute(async (trx) => {
    await backend.lockSchema(trx);
    const format = await formatOf(backend, trx);
    for (const migration of MIGRATIONS.slice(format === 0 ? 0 : format - OLDEST_FORMAT + 1)) {
      for (const statement of migration(backend.types)) await sql.raw(statement).execute(trx);
    }
    if (format === 2) await upgradeRows(trx);
    await trx.updateTable("workspace").set({ format: FORMAT }).execute();
  });
}
