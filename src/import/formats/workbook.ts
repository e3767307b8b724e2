import readWorkbook from "read-excel-file/node";
import { type Source, wholeOf } from "../files/sources.ts";
import type { Settings } from "../options.ts";
import { unreadable } from "../refusals.ts";
import type { Table } from "../table.ts";
import { gridTable } from "./grid.ts";

/** A date cell is a clock reading with no zone. One with no day is a time of day alone. */
function cellOf(value: unknown): string {
  if (!(value instanceof Date)) return String(value ?? "");
  // Days are kept as fractions, which leaves 08:00 as 07:59:59.999.
  const second = Math.round(value.getTime() / 1000) * 1000;
  const text = new Date(Math.abs(second - value.getTime()) <= 2 ? second : value).toJSON()?.slice(0, -1) ?? "#VALUE!";
  return value.getUTCFullYear() < 1905 ? text.slice(11, 19) : text;
}

/** Excel keeps 15 digits of a number, so a longer id has lost its end. Marked thus, it is rejected and not merged. */
function parseNumber(digits: string): string {
  return Number(digits) >= 1e15 && /(0|E\+\d+)$/i.test(digits) ? Number(digits).toExponential(14) : digits;
}

/** One table for each sheet of an xlsx file. */
export async function workbookTables(source: Source, given: Settings["columns"]): Promise<Table[]> {
  const sheets = await readWorkbook(await wholeOf(source), { parseNumber }).catch((error) => {
    throw unreadable(source.name, "xlsx", error);
  });
  return sheets.map(({ sheet, data }) => {
    const name = sheets.length > 1 ? `${source.name} (sheet ${sheet})` : source.name;
    return gridTable(
      name,
      "xlsx",
      data.map((row) => row.map(cellOf)),
      given,
    );
  });
}
