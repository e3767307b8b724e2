import { sql } from "kysely";
import { DAY_MS } from "../../domain/time.ts";
import type { Backend } from "../backend.ts";
import { type Database, rowOf, type StoredVisit, storedOf, VISIT_COLUMNS, type VisitRow } from "../schema.ts";
import { LONGEST_STAY_MS } from "../visits.ts";
import type { Changes } from "./retold.ts";
import { conditionsOf, spansOf } from "./spans.ts";

const PAGE_VISITS = 50_000;
/** No two clocks on Earth are further apart. */
const CLOCKS_APART_MS = DAY_MS + DAY_MS / 12;

/**
 * Puts an import's visits in a table on the side, with the stored visits that they might retell, and gives both a
 * user at a time. So an import of any size is compared in little memory. Those numbered above `last` are the import's.
 */
export async function* stagedByUser(backend: Backend, trx: Database, rows: AsyncIterable<VisitRow[]>, last: number) {
  await sql`create temporary table staged as select * from visits limit 0`.execute(trx);
  await backend.loadVisits(trx, rows, "staged");
  const told = trx.selectFrom("staged");
  const { fromMs, toMs } = await told
    .select([sql<number>`min(at_ms)`.as("fromMs"), sql<number>`max(coalesce(until_ms, at_ms))`.as("toMs")])
    .executeTakeFirstOrThrow();
  const near = trx
    .selectFrom("visits")
    .selectAll()
    .where("at_ms", ">=", fromMs - LONGEST_STAY_MS)
    .where("at_ms", "<=", toMs + CLOCKS_APART_MS)
    .where("user_id", "in", told.select("user_id"))
    .where(sql<number>`coalesce(until_ms, at_ms)`, ">=", fromMs - CLOCKS_APART_MS);
  const copied = await trx.insertInto("staged").expression(near).executeTakeFirstOrThrow();
  if (!copied.numInsertedOrUpdatedRows) return;
  await sql`create index staged_users on staged (user_id)`.execute(trx);
  await sql`create index staged_seqs on staged (seq)`.execute(trx);
  const users = await told
    .select(["user_id", sql<number>`count(*)`.as("visits")])
    .groupBy("user_id")
    .orderBy("user_id")
    .execute();
  for (let from = 0, to = 0; from < users.length; from = to) {
    for (let visits = 0; to < users.length && visits < PAGE_VISITS; to++) visits += users[to]!.visits;
    const page = told
      .select(VISIT_COLUMNS)
      .where("user_id", ">=", users[from]!.user_id)
      .where("user_id", "<=", users[to - 1]!.user_id);
    const visits = (await backend.visitRows(page.orderBy("user_id").compile(), trx)).map(storedOf);
    let at = 0;
    for (const { visits: count } of users.slice(from, to)) {
      const own = visits.slice(at, at + count).sort(inOrder);
      at += count;
      yield { told: own.filter(({ seq }) => seq > last), stored: own.filter(({ seq }) => seq <= last) };
    }
  }
}

const inOrder = (one: StoredVisit, other: StoredVisit) => one.atMs - other.atMs || one.seq - other.seq;

/** Moves the import's visits from the side table to the workspace, and returns how many were written. */
export async function unstage(backend: Backend, trx: Database, last: number, { dropped, joined }: Changes) {
  for (const picked of conditionsOf(spansOf(dropped))) await trx.deleteFrom("staged").where(picked).execute();
  await backend.loadVisits(trx, [joined.map((stay) => rowOf(stay, stay.seq))], "staged");
  const { numAffectedRows } = await sql`insert into visits select * from staged where seq > ${last} order by seq
    on conflict do nothing`.execute(trx);
  await sql`drop table staged`.execute(trx);
  return Number(numAffectedRows);
}
