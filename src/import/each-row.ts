import { Tally as Counts } from "../collections/tally.ts";
import { readText } from "./cells/values.ts";
import type { Columns } from "./columns.ts";
import { simplified } from "./header-names.ts";
import { BadRow, badFile, OtherRow } from "./refusals.ts";
import { isBlank, reasonLeftOut, type Table } from "./table.ts";

export interface Rejection {
  file: string;
  /** The line of a text file, the row of a sheet, or the position of a JSON record. */
  line: number;
  cause: string;
  row: string;
}

/** What became of a table's rows so far. */
export interface Tally {
  /** Rows that were meant as data, good or bad. */
  rows: number;
  rejected: number;
  /** Entries that were never visits, by what they are. They are not among `rows`. */
  leftOut: Counts<string>;
  rejections: Rejection[];
}

export const emptyTally = (): Tally => ({ rows: 0, rejected: 0, leftOut: new Counts(), rejections: [] });

/** More are counted and not kept. */
const KEPT_REJECTIONS = 500_000;
/** A file that has gone this wrong is not read to its end. */
const HOPELESS_REJECTIONS = 20_000;
const UNIT = /^([-–#°]|[([].*[)\]]|°[NE]|deg(rees?)?|min(utes)?|utc|id|text|string|[ymdhs:./ T-]{8,})$/i;

/** A row that people put in a table and that is no visit. Only a row that could not be read is asked. */
function isFurniture(row: string[], { header, format }: Table, first: boolean): boolean {
  const cells = row.map((cell) => readText(cell)).filter((cell) => cell !== null);
  const [lead = ""] = cells;
  if (format.startsWith("JSON") || cells.length === 0 || lead.length > 1000) return false;
  if (row.every((cell, at) => simplified(cell) === simplified(header[at] ?? ""))) return true;
  if (
    /^(#(?!\S+[!?]$)|```|(grand |sub)?totals?\b|sum(me)?\b|gesamt\b)/i.test(lead) &&
    !cells.slice(1).some((cell) => /\d:\d\d/.test(cell))
  )
    return true;
  if (cells.length === 1 && /^[(\p{L}][^,;\t|]*,?[^,;\t|]*$/u.test(lead) && lead.split(" ").length > 2) return true;
  return first && cells.every((cell) => UNIT.test(cell));
}

function refusal({ name, unit }: Table, { rows, rejected, rejections }: Tally, maxPercent: number): Error {
  const examples = rejections
    .slice(0, 3)
    .map(({ line, cause }) => `${unit} ${line}: ${cause}`)
    .join("; ");
  if (rejected === rows) {
    return badFile(
      `${name} has no usable rows (${examples}).`,
      "Correct them, or name the right columns with --column FIELD=HEADER.",
    );
  }
  const cause = `${name} was refused: ${rejected} of ${rows} rows read ${rejected === 1 ? "is" : "are"} bad, and the limit is ${maxPercent}% (${examples}).`;
  const needed = Math.ceil((100 * rejected) / rows);
  return badFile(cause, `Correct them, or import the rest with --max-rejected ${needed}.`);
}

/** Reads every row of a table through `read`, counting into `tally`. Throws once too many rows are bad. */
export async function* eachRow<T>(
  table: Table,
  columns: Columns,
  read: (row: string[]) => T,
  tally: Tally,
  maxPercent: number,
): AsyncIterable<T[]> {
  const width = table.header.length;
  // Some programs drop empty cells from the end of a row. A row that lacks more than those was cut short.
  const { category, name, address, trip, note, until, untilDate, duration, accuracy, ...vital } = columns;
  const least = Math.max(...Object.values(vital)) + 1;
  function checkWidth(row: string[]): void {
    if (row.length >= least && isBlank(row.slice(width))) return;
    if (table.format === "JSON Lines") throw new BadRow("it is not a JSON object");
    throw new BadRow(
      `it has ${row.length} of ${width} columns (${row.length < width ? "it is cut short" : "a separator in a cell needs quotes"})`,
    );
  }
  const tooMany = (percent: number) => tally.rejected * 100 > tally.rows * percent;
  for await (const { cells, lines } of table.rows()) {
    const good: T[] = [];
    for (let at = 0; at < cells.length; at++) {
      const row = cells[at]!;
      if (row.length <= 1 && isBlank(row)) {
        const reason = reasonLeftOut(row);
        if (reason !== undefined) tally.leftOut.add(reason);
        continue;
      }
      try {
        if (row.length !== width) checkWidth(row);
        good.push(read(row));
      } catch (error) {
        if (!(error instanceof BadRow)) throw error;
        if (isBlank(row)) continue;
        if (error instanceof OtherRow || isFurniture(row, table, tally.rows === 0)) {
          tally.leftOut.add(error instanceof OtherRow ? error.cause : "totals, units or remarks");
          continue;
        }
        if (tally.rejected++ < KEPT_REJECTIONS) {
          tally.rejections.push(
            structuredClone({
              file: table.name,
              line: lines[at]!,
              cause: error.cause,
              row: row.join(",").slice(0, 1000),
            }),
          );
        }
      }
      tally.rows++;
    }
    if (tally.rejected > HOPELESS_REJECTIONS && tooMany(Math.max(50, maxPercent))) break;
    if (good.length > 0) yield good;
  }
  if (tooMany(maxPercent) || (tally.rows > 0 && tally.rejected === tally.rows)) throw refusal(table, tally, maxPercent);
}
