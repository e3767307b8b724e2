import type { RowBatches } from "./backend.ts";
import { VISIT_INDEX } from "./formats.ts";
import { VISIT_COLUMNS, type VisitRow } from "./schema.ts";
import { type PatientConnection, sqliteCode } from "./sqlite-driver.ts";

const ROWS_PER_STATEMENT = 32;
/** Up to here the index fits SQLite's cache, and the order of the rows does not matter. */
const CACHED_ROWS = 100_000;

/** Binding is most of an insert's cost, so columns that are empty all through a batch are left out. */
function insertRows(connection: PatientConnection, rows: VisitRow[], table: string): number {
  const used = [...VISIT_COLUMNS.keys()].filter((column) => rows.some((row) => row[column] !== null));
  const head = `insert or ignore into ${table} (${used.map((column) => VISIT_COLUMNS[column])}) values `;
  const insertOf = (count: number) => connection.statement(head + Array(count).fill(`(${used.map(() => "?")})`));
  const [many, one] = [rows.length >= ROWS_PER_STATEMENT ? insertOf(ROWS_PER_STATEMENT) : undefined, insertOf(1)];
  let inserted = 0;
  for (let at = 0; at < rows.length; ) {
    const count = rows.length - at >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
    const values: unknown[] = [];
    for (const end = at + count; at < end; at++) for (const column of used) values.push(rows[at]![column]);
    inserted += (count === 1 ? one : many!).run(...values).changes;
  }
  return inserted;
}

/** Returns how many duplicates had to go first. Of each, the row that was written first stays. */
function rebuildIndex({ sqlite }: PatientConnection): number {
  try {
    sqlite.exec(VISIT_INDEX);
    return 0;
  } catch (error) {
    if (sqliteCode(error) !== "SQLITE_CONSTRAINT_UNIQUE") throw error;
  }
  const { changes } = sqlite
    .prepare(`delete from visits where seq in (
      select copies.value from (
        select min(seq) as first, json_group_array(seq) as seqs from visits
        group by at_ms, user_id, place_id having count(*) > 1
      ), json_each(seqs) as copies where copies.value > first)`)
    .run();
  sqlite.exec(VISIT_INDEX);
  return changes;
}

/**
 * Inserts within the caller's transaction, and returns how many rows were new. Rows that are not in time order land
 * all over the index, which gets slower as it grows. So a large import of those sorts the index once, at the end.
 */
export async function loadVisits(connection: PatientConnection, batches: RowBatches, table: string): Promise<number> {
  let inserted = 0;
  let scattered = 0;
  let latestMs = 0;
  let indexed = true;
  let existing: number | undefined;
  for await (const rows of batches) {
    if (rows.length === 0) continue;
    existing ??= rows[0]![0];
    inserted += await connection.whenFree(() => insertRows(connection, rows, table));
    for (const { 3: atMs } of rows) {
      if (atMs < latestMs) scattered++;
      else latestMs = atMs;
    }
    if (indexed && table === "visits" && Math.min(inserted, scattered) > Math.max(CACHED_ROWS, existing / 4)) {
      await connection.exec("drop index visits_once");
      indexed = false;
    }
  }
  return indexed ? inserted : inserted - (await connection.whenFree(() => rebuildIndex(connection)));
}
