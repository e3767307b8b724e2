import { CompiledQuery, sql } from "kysely";
import type { RowBatches } from "./backend.ts";
import { type Database, type Tables, VISIT_COLUMNS, type VisitRow } from "./schema.ts";

/** Enough that a statement's own cost does not count, and little enough that the next is ready when it ends. */
const CHUNK_BYTES = 2 ** 20;
/** Fewer rows, such as one observed visit, take a single round trip instead. */
const FEW_ROWS = 20;
const UNIQUE_VIOLATION = "23505";
const SIGNATURE = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
const END = Buffer.from([0xff, 0xff]);
const NULL = -1;

/** Rows in COPY's binary format, which spares both sides turning numbers into text and back. */
function encoded(rows: VisitRow[]): Buffer {
  let most = 0;
  for (const [, user, place, , , , , category, name, trip] of rows) {
    most +=
      128 + 3 * (user.length + place.length + (category?.length ?? 0) + (name?.length ?? 0) + (trip?.length ?? 0));
  }
  const bytes = Buffer.allocUnsafe(most);
  let at = 0;
  function int8(value: number): void {
    at = bytes.writeUInt32BE(value >>> 0, bytes.writeInt32BE(Math.floor(value / 2 ** 32), bytes.writeInt32BE(8, at)));
  }
  function float8(value: number | null): void {
    at = value === null ? bytes.writeInt32BE(NULL, at) : bytes.writeDoubleBE(value, bytes.writeInt32BE(8, at));
  }
  function text(value: string | null): void {
    const length = value === null ? NULL : bytes.write(value, at + 4);
    at = bytes.writeInt32BE(length, at) + Math.max(0, length);
  }
  for (const [seq, user, place, atMs, offsetMin, lat, lon, category, name, trip, untilMs, borrowed] of rows) {
    at = bytes.writeInt16BE(VISIT_COLUMNS.length, at);
    int8(seq);
    text(user);
    text(place);
    int8(atMs);
    at = bytes.writeInt32BE(offsetMin, bytes.writeInt32BE(4, at));
    float8(lat);
    float8(lon);
    text(category);
    text(name);
    text(trip);
    if (untilMs === null) at = bytes.writeInt32BE(NULL, at);
    else int8(untilMs);
    text(borrowed);
  }
  return bytes.subarray(0, at);
}

async function insertFew(trx: Database, rows: VisitRow[], table: "visits" | "staged"): Promise<number> {
  const values = rows.map((row) => Object.fromEntries(VISIT_COLUMNS.map((name, at) => [name, row[at]])));
  const insert = trx.insertInto(table).values(values as unknown as Tables["visits"][]);
  return Number(
    (await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst()).numInsertedOrUpdatedRows,
  );
}

/** COPY is quickest, but cannot skip a duplicate. Once it meets one, the rest go through a table on the side. */
export async function loadVisits(
  trx: Database,
  batches: RowBatches,
  table: "visits" | "staged" = "visits",
): Promise<number> {
  let inserted = 0;
  let direct = true;
  const copy = (into: string, chunk: Buffer) =>
    trx.executeQuery(CompiledQuery.raw(`copy ${into} (${VISIT_COLUMNS}) from stdin (format binary)`, [chunk]));

  async function send(parts: Buffer[], count: number): Promise<void> {
    const chunk = Buffer.concat([SIGNATURE, ...parts, END]);
    if (direct) {
      await sql`savepoint chunk`.execute(trx);
      try {
        await copy(table, chunk);
        await sql`release savepoint chunk`.execute(trx);
        inserted += count;
        return;
      } catch (error) {
        if ((error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
        await sql`rollback to savepoint chunk`.execute(trx);
        await sql`create temporary table if not exists incoming (like visits) on commit drop`.execute(trx);
        direct = false;
      }
    }
    await copy("incoming", chunk);
    const moved = await sql`insert into visits select * from incoming order by seq on conflict do nothing`.execute(trx);
    inserted += Number(moved.numAffectedRows);
    await sql`truncate incoming`.execute(trx);
  }

  // The server works on one chunk while the next is being read.
  let sending = Promise.resolve();
  let parts: Buffer[] = [];
  let [count, size, total] = [0, 0, 0];
  try {
    for await (const rows of batches) {
      total += rows.length;
      if (total < FEW_ROWS) {
        if (rows.length > 0) inserted += await insertFew(trx, rows, table);
        continue;
      }
      parts.push(encoded(rows));
      count += rows.length;
      size += parts.at(-1)!.length;
      if (size < CHUNK_BYTES) continue;
      await sending;
      sending = send(parts, count);
      // It is awaited before the next chunk. Until then a failure must not count as unhandled.
      sending.catch(() => {});
      [parts, count, size] = [[], 0, 0];
    }
  } finally {
    await sending;
  }
  if (count > 0) await send(parts, count);
  return inserted;
}
