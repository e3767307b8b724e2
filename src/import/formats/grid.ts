import { oneSpelling } from "../../domain/spelling.ts";
import { MAX_ID_LENGTH } from "../../domain/visit.ts";
import { dateIn } from "../cells/times.ts";
import { typedNumber } from "../cells/values.ts";
import { rolesOf, simplified } from "../header-names.ts";
import type { Settings } from "../options.ts";
import { LIMITS } from "../refusals.ts";
import { batchesOf, isBlank, type Table } from "../table.ts";

/** Where a table starts among rows of cells. */
export interface Layout {
  header: string[];
  /** How many rows stand above the first row of data. */
  above: number;
  /** How many columns were recognised, to choose between separators. */
  score: number;
  /** The data set, for one that is known by its shape. */
  format?: string;
  /** Whom a title such as "Device:", "Van 3" says that the rows are about. */
  owner?: string;
}

export const SEARCHED_ROWS = 60;

/** Public data sets that have no header. */
const HEADERLESS = {
  "SNAP check-ins": ["user", "time", "lat", "lon", "place"],
  "Foursquare TSMC2014": ["user", "place", "category id", "category", "lat", "lon", "offset", "UTC time"],
  "Foursquare TIST2015": ["user", "place", "UTC time", "offset"],
  "Foursquare TIST2015 places": ["venue id", "lat", "lon", "category", "country"],
};

const isTime = (cell: string) => /\d:\d\d/.test(cell) && Object.values(dateIn(cell).readings).some(Boolean);

/** What no header is called. */
const isDatum = (cell: string) => isTime(cell) || typedNumber(cell) > 1e8;

function hasShape(row: string[], header: string[]): boolean {
  const fits = (name: string, at: number) => {
    const cell = row[at]!;
    if (name.endsWith("time")) return isTime(cell);
    if (name === "venue id") return /^[0-9a-f]{24}$/.test(cell.trim());
    if (name === "offset") return typedNumber(cell) % 15 === 0 && /^[0-9a-f]{24}$/.test(row[1]!.trim());
    return (name !== "lat" && name !== "lon") || (/[.,]/.test(cell) && !Number.isNaN(typedNumber(cell)));
  };
  return row.findLastIndex((cell) => cell.trim() !== "") + 1 === header.length && header.every(fits);
}

/** Finds the header below any title rows, or the known data set that has none. Otherwise columns go by position. */
export function findLayout(rows: string[][], given: Settings["columns"]): Layout {
  const top = rows.slice(0, SEARCHED_ROWS).map((row) => row.slice(0, LIMITS.columns));
  const wanted = new Set(
    Object.values(given).flatMap((name) => (/^\d*$/.test(name) ? [] : name.split("+").map(simplified))),
  );
  const known = (cell: string) => wanted.has(simplified(cell)) || rolesOf(cell).size > 0;
  const scores = top.map((row) => (row.some(isDatum) ? 0 : row.filter(known).length));
  const score = Math.max(0, ...scores);
  const above = scores.indexOf(score) + 1;
  const titles = top.slice(0, above - 1).map((row) => row.map((cell) => cell.trim()).filter(Boolean));
  const owner = titles.find(
    ([label = "", ...rest]) => rest.length === 1 && label.endsWith(":") && rolesOf(label).has("user"),
  )?.[1];
  const headed = { header: rows[above - 1]!, above, score, owner: owner && oneSpelling(owner.slice(0, MAX_ID_LENGTH)) };
  if (score >= 2) return headed;
  const firstData = top.findIndex((row) => row.length > 1 && (row.some(isTime) || /^[0-9a-f]{24}$/.test(row[0]!)));
  for (const [format, header] of Object.entries(HEADERLESS)) {
    const shaped = top.filter((row) => hasShape(row, header)).length;
    // A row of words as wide as the data is a header in some other language, and it may be in some other order.
    const hasHeader = top[firstData - 1]?.filter((cell) => /\p{L}/u.test(cell)).length === header.length;
    if (!hasHeader && shaped * 2 > top.slice(firstData).filter((row) => !isBlank(row)).length) {
      // Bad rows at the very top are still rows, to be rejected and not passed over as a title.
      const first = top.findIndex((row) => row.length >= header.length && row.slice(1).some((cell) => /\d/.test(cell)));
      return { header, above: first, score: header.length, format };
    }
  }
  if (score === 1) return headed;
  const filled = top.map((row) => row.filter((cell) => cell.trim() !== "").length);
  const widest = filled.indexOf(Math.max(...filled));
  const first = rows[widest] ?? [];
  if (!first.some(isDatum)) return { header: first, above: widest + 1, score: 0 };
  return { header: first.map((_, at) => `column ${at + 1}`), above: firstData < 0 ? widest : firstData, score: 0 };
}

/** A table from cells that are in memory: a sheet, or JSON arrays. */
export function gridTable(name: string, format: string, rows: string[][], given: Settings["columns"]): Table {
  const layout = findLayout(rows, given);
  const data = rows.slice(layout.above);
  return {
    name,
    format,
    unit: "row",
    header: layout.header,
    owner: layout.owner,
    rows: () => batchesOf(data, layout.above + 1, (row) => row),
  };
}
