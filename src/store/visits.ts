import { sql } from "kysely";
import { DAY_MS } from "../domain/time.ts";
import type { Visit, VisitId } from "../domain/visit.ts";
import type { Backend } from "./backend.ts";
import { logEdit } from "./edits.ts";
import { overlaid, selectCorrections } from "./places.ts";
import { type Database, VISIT_COLUMNS, type VisitRow, visitOf } from "./schema.ts";
import type { Span } from "./store.ts";
import { write } from "./write.ts";

/** A span up to this size is read in one go by its key. A larger one is paged along the time index. */
export const PAGE_VISITS = 200_000;

/** A search for the stays that go on at some time looks no further back for their starts. */
export const LONGEST_STAY_MS = 90 * DAY_MS;

export function selectVisit(db: Database, { user, place, atMs }: VisitId) {
  return db.selectFrom("visits").where("at_ms", "=", atMs).where("user_id", "=", user).where("place_id", "=", place);
}

export function endVisit(db: Database, visit: VisitId, untilMs: number): Promise<void> {
  return write(db, async (trx, revision) => {
    const found = await selectVisit(trx, visit).select(["seq", "until_ms"]).executeTakeFirst();
    if (!found || found.until_ms === untilMs) return;
    await trx.updateTable("visits").set({ until_ms: untilMs }).where("seq", "=", found.seq).execute();
    const { user, place, atMs } = visit;
    await logEdit(trx, revision, { ended: { user, place, atMs, seq: found.seq, untilMs } });
  });
}

export async function* visitPages(backend: Backend, { after, upTo }: Span, user?: string): AsyncIterable<Visit[]> {
  const corrections = await selectCorrections(backend.db);
  const corrected = (row: VisitRow) => {
    const correction = corrections.get(row[2]);
    return correction ? overlaid(visitOf(row), correction) : visitOf(row);
  };
  const all = backend.db
    .selectFrom("visits")
    .select(VISIT_COLUMNS)
    .$if(user !== undefined, (rows) => rows.where("user_id", "=", user!));
  if (upTo - after <= PAGE_VISITS) {
    const rows = await backend.visitRows(
      all.where("seq", ">", after).where("seq", "<=", upTo).orderBy("seq").compile(),
    );
    if (rows.length > 0) yield rows.map(corrected).sort((a, b) => a.atMs - b.atMs);
    return;
  }
  // Adding 0 hides the key from the planner, which would otherwise sort the whole span again for every page.
  const seq = sql<number>`seq + 0`;
  const first = all.where(seq, ">", after).where(seq, "<=", upTo).orderBy("at_ms").orderBy("seq").limit(PAGE_VISITS);
  for (let page = first; ; ) {
    const rows: VisitRow[] = await backend.visitRows(page.compile());
    if (rows.length > 0) yield rows.map(corrected);
    if (rows.length < PAGE_VISITS) return;
    const [lastSeq, , , lastMs] = rows.at(-1)!;
    page = first.where("at_ms", ">=", lastMs).where((eb) => eb.or([eb("at_ms", ">", lastMs), eb(seq, ">", lastSeq)]));
  }
}

export async function hasUser(db: Database, user: string): Promise<boolean> {
  for (const table of ["predictions", "visits"] as const) {
    if (await db.selectFrom(table).select("seq").where("user_id", "=", user).limit(1).executeTakeFirst()) return true;
  }
  return false;
}

export async function visitsNear(backend: Backend, user: string, fromMs: number, toMs: number): Promise<Visit[]> {
  const own = backend.db.selectFrom("visits").select(VISIT_COLUMNS).where("user_id", "=", user);
  const near = own
    .where("at_ms", ">=", Math.max(0, fromMs - LONGEST_STAY_MS))
    .where("at_ms", "<=", Math.min(toMs, Number.MAX_SAFE_INTEGER))
    .where(sql<number>`coalesce(until_ms, at_ms)`, ">=", Math.max(0, fromMs));
  return (await backend.visitRows(near.orderBy("at_ms").orderBy("seq").compile())).map(visitOf);
}
