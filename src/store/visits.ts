import { sql } from "kysely";
import type { Visit } from "../domain/visit.ts";
import type { Backend } from "./backend.ts";
import { type Database, rowOf, VISIT_COLUMNS, type VisitRow, visitOf } from "./schema.ts";
import type { Span, Written } from "./store.ts";

/** A span up to this size is read in one go by its key. A larger one is paged along the time index. */
export const PAGE_VISITS = 200_000;

/** Numbers the visits from `last` on. A duplicate leaves a gap. */
export async function insertVisits(
  backend: Backend,
  trx: Database,
  batches: AsyncIterable<Visit[]> | Iterable<Visit[]>,
  last: number,
): Promise<Written> {
  let seq = last;
  async function* numbered() {
    for await (const batch of batches) yield batch.map((visit) => rowOf(visit, ++seq));
  }
  const imported = await backend.loadVisits(trx, numbered());
  return { imported, duplicates: seq - last - imported };
}

export async function* visitPages(backend: Backend, { after, upTo }: Span, user?: string): AsyncIterable<Visit[]> {
  const all = backend.db
    .selectFrom("visits")
    .select(VISIT_COLUMNS)
    .$if(user !== undefined, (rows) => rows.where("user_id", "=", user!));
  if (upTo - after <= PAGE_VISITS) {
    const rows = await backend.visitRows(
      all.where("seq", ">", after).where("seq", "<=", upTo).orderBy("seq").compile(),
    );
    if (rows.length > 0) yield rows.map(visitOf).sort((a, b) => a.atMs - b.atMs);
    return;
  }
  // Adding 0 hides the key from the planner, which would otherwise sort the whole span again for every page.
  const seq = sql<number>`seq + 0`;
  const first = all.where(seq, ">", after).where(seq, "<=", upTo).orderBy("at_ms").orderBy("seq").limit(PAGE_VISITS);
  for (let page = first; ; ) {
    const rows: VisitRow[] = await backend.visitRows(page.compile());
    if (rows.length > 0) yield rows.map(visitOf);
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
  const near = own.where("at_ms", "<=", toMs).where(sql<number>`coalesce(until_ms, at_ms)`, ">=", fromMs);
  return (await backend.visitRows(near.orderBy("at_ms").orderBy("seq").compile())).map(visitOf);
}
