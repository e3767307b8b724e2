import { sql } from "kysely";
import type { PlaceEntry, Visit } from "../domain/visit.ts";
import type { Backend } from "./backend.ts";
import { type Database, rowOf, VISIT_COLUMNS, type VisitRow, visitOf } from "./schema.ts";
import type { Span, Written } from "./store.ts";
import { chunksOf } from "./write.ts";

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

export async function* visitPages(backend: Backend, { after, upTo }: Span): AsyncIterable<Visit[]> {
  const all = backend.db.selectFrom("visits").select(VISIT_COLUMNS);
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

const DETAILS = ["lat", "lon", "category", "name"] as const;

/** What a later table says replaces what an earlier one said. Returns whether anything changed. */
export async function upsertPlaces(trx: Database, places: PlaceEntry[]): Promise<boolean> {
  const merged = (column: string) => sql<never>`coalesce(excluded.${sql.ref(column)}, places.${sql.ref(column)})`;
  const differs = DETAILS.map((column) => sql`${merged(column)} is distinct from places.${sql.ref(column)}`);
  let changed = false;
  for (const chunk of chunksOf([...new Map(places.map((entry) => [entry.place, entry])).values()])) {
    const { numInsertedOrUpdatedRows } = await trx
      .insertInto("places")
      .values(chunk.map(({ place, lat, lon, category, name }) => ({ place_id: place, lat, lon, category, name })))
      .onConflict((conflict) =>
        conflict
          .column("place_id")
          .doUpdateSet(Object.fromEntries(DETAILS.map((column) => [column, merged(column)])))
          .where(sql<boolean>`${sql.join(differs, sql` or `)}`),
      )
      .executeTakeFirstOrThrow();
    changed ||= Boolean(numInsertedOrUpdatedRows);
  }
  return changed;
}

export function selectPlaces(db: Database): Promise<PlaceEntry[]> {
  return db.selectFrom("places").select("place_id as place").select(DETAILS).orderBy("place_id").execute();
}

export async function selectPlaceIds(db: Database, like: string): Promise<string[]> {
  const matching = db.selectFrom("visits").select("place_id").where("place_id", "like", like).groupBy("place_id");
  return (await matching.orderBy(sql`min(seq)`).execute()).map((row) => row.place_id);
}
