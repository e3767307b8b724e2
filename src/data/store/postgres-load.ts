import { CompiledQuery, sql } from "kysely";
import { type Database, VISIT_COLUMNS, type VisitRow } from "./schema.ts";

/** Enough that a statement's own cost does not count, and few enough that the next is ready when it ends. */
const ROWS_PER_COPY = 10_000;
/** Fewer rows, such as one observed visit, take a single round trip instead. */
const FEW_ROWS = 100;
const UNIQUE_VIOLATION = "23505";
const TYPES = ["int8", "text", "text", "int8", "int4", "float8", "float8", "text", "text", "text"];
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

const COPY = `copy visits (${VISIT_COLUMNS.join()}) from stdin`;
const INSERT = `insert into visits (${VISIT_COLUMNS.join()})
  select * from unnest(${TYPES.map((type, at) => `$${at + 1}::${type}[]`).join()}) on conflict do nothing`;

function copyCell(value: VisitRow[number]): string | number {
  if (value === null) return "\\N";
  return typeof value === "string" && /[\\\t\n\r]/.test(value)
    ? value.replace(/[\\\t\n\r]/g, (raw) => ESCAPES[raw]!)
    : value;
}

/** COPY is quickest, but cannot skip a duplicate. Once it meets one, the rest go in by inserts that can. */
export async function loadVisits(trx: Database, batches: AsyncIterable<VisitRow[]>): Promise<number> {
  let inserted = 0;
  let copying = true;

  async function send(rows: VisitRow[], lines: string): Promise<void> {
    if (copying && rows.length >= FEW_ROWS) {
      await sql`savepoint chunk`.execute(trx);
      try {
        await trx.executeQuery(CompiledQuery.raw(COPY, [lines]));
        inserted += rows.length;
        await sql`release savepoint chunk`.execute(trx);
        return;
      } catch (error) {
        if ((error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
        await sql`rollback to savepoint chunk`.execute(trx);
        copying = false;
      }
    }
    const columns = TYPES.map((_, at) => rows.map((row) => row[at]));
    inserted += Number((await trx.executeQuery(CompiledQuery.raw(INSERT, columns))).numAffectedRows);
  }

  // The server works on one chunk while the next is being read.
  let sending = Promise.resolve();
  let rows: VisitRow[] = [];
  let lines = "";
  try {
    for await (const batch of batches) {
      for (const row of batch) {
        if (copying) lines += `${row.map(copyCell).join("\t")}\n`;
        if (rows.push(row) < ROWS_PER_COPY) continue;
        await sending;
        sending = send(rows, lines);
        // It is awaited before the next chunk. Until then a failure must not count as unhandled.
        sending.catch(() => {});
        [rows, lines] = [[], ""];
      }
    }
  } finally {
    await sending;
  }
  if (rows.length > 0) await send(rows, lines);
  return inserted;
}
