import { VISIT_COLUMNS, type VisitRow } from "./schema.ts";
import type { PatientConnection } from "./sqlite-driver.ts";

const ROWS_PER_STATEMENT = 64;
const PLACEHOLDERS = `(${VISIT_COLUMNS.map(() => "?").join()})`;

function insertOf(count: number): string {
  return `insert or ignore into visits (${VISIT_COLUMNS.join()}) values ${Array(count).fill(PLACEHOLDERS).join()}`;
}

function insertRows(connection: PatientConnection, rows: VisitRow[]): number {
  const many = connection.statement(insertOf(ROWS_PER_STATEMENT));
  const one = connection.statement(insertOf(1));
  let inserted = 0;
  let at = 0;
  for (; at + ROWS_PER_STATEMENT <= rows.length; at += ROWS_PER_STATEMENT) {
    inserted += many.run(...rows.slice(at, at + ROWS_PER_STATEMENT)).changes;
  }
  for (const row of rows.slice(at)) inserted += one.run(row).changes;
  return inserted;
}

/** Inserts within the caller's transaction, and returns how many rows were new. */
export async function loadVisits(connection: PatientConnection, batches: AsyncIterable<VisitRow[]>): Promise<number> {
  let inserted = 0;
  for await (const rows of batches) inserted += await connection.whenFree(() => insertRows(connection, rows));
  return inserted;
}
