import { resolve } from "node:path";
import Papa from "papaparse";
import { startOf, type Text } from "../files/text.ts";
import type { Settings } from "../options.ts";
import { LIMITS } from "../refusals.ts";
import type { Rows, Table } from "../table.ts";
import { findLayout, SEARCHED_ROWS } from "./grid.ts";

const SEPARATORS = {
  ",": "CSV",
  "\t": "TSV",
  ";": "CSV with semicolons",
  "|": "text with bars",
  " ": "text with spaces",
};

function parse(text: string, delimiter: string, fastMode?: true): Papa.ParseResult<string[]> {
  return new Papa.Parser({ delimiter, newline: "\n", fastMode }).parse(text, 0, false);
}

/** A stray quote would swallow the lines after it, so each line is read alone, and such a quote is plain text. */
function lineByLine(text: string, delimiter: string): string[][] {
  return text.split("\n").map((line) => {
    const { data, errors } = parse(line, delimiter);
    return (errors.length > 0 ? parse(line, delimiter, true).data : data)[0] ?? [""];
  });
}

async function* rowsOf(text: Text, delimiter: string, above: number): AsyncIterable<Rows> {
  let line = 1;
  let unwanted = above;
  function numbered(cells: string[][], block: string): Rows {
    const mayBreak = block.includes('"');
    const lines = cells.map((row) => {
      const first = line++;
      if (mayBreak) for (const cell of row) if (cell.includes("\n")) line += cell.split("\n").length - 1;
      return first;
    });
    const dropped = Math.min(unwanted, cells.length);
    unwanted -= dropped;
    return dropped > 0 ? { cells: cells.slice(dropped), lines: lines.slice(dropped) } : { cells, lines };
  }
  // A block that ends inside a quoted cell waits for the next.
  let waiting = "";
  for await (const next of text.blocks()) {
    const block = waiting + next;
    const { data, errors } = parse(block, delimiter);
    waiting = errors[0]?.code === "MissingQuotes" && block.length < LIMITS.lineChars ? `${block}\n` : "";
    if (!waiting) yield numbered(errors.length > 0 || block === "" ? lineByLine(block, delimiter) : data, block);
  }
  if (waiting) yield numbered(lineByLine(waiting, delimiter), waiting);
}

const PLT_ROW = /^-?[\d.]+,-?[\d.]+,\d,-?[\d.]+,\d{5}[.\d]*,\d{4}-\d\d-\d\d,\d\d:/m;

/** A GeoLife trajectory, which has no header. Its user is the folder above Trajectory/. */
export function geolifeTable(text: Text, start: string): Table | undefined {
  const { name } = text.source;
  const firstRow = PLT_ROW.exec(start.slice(0, 1000))?.index;
  if (firstRow === undefined) return undefined;
  const above = start.slice(0, firstRow).split(/\r\r?\n|\r|\n/).length - 1;
  return {
    name,
    format: "trajectory",
    unit: "line",
    header: ["lat", "lon", "", "altitude", "days", "date", "time"],
    known: { name: "GeoLife", rows: "fixes", clock: "utc", columns: { time: "date+time" }, personal: true },
    owner: /([^/\\]+)[/\\]Trajectory[/\\][^/\\]+$/.exec(resolve(name))?.[1],
    rows: () => rowsOf(text, ",", above),
  };
}

/** Delimited text. The separator is the one under which most columns are recognised, and then most rows are even. */
export async function delimitedTable(text: Text, given: Settings["columns"]): Promise<Table> {
  const start = (await startOf(text.blocks(), "\n")).split("\n", SEARCHED_ROWS).join("\n");
  const trials = Object.entries(SEPARATORS).map(([separator, format]) => {
    // A quote only opens a cell right after the separator, so a space between them must count as part of it.
    const spaced = start.includes(`${separator} "`) && !start.includes(`${separator}"`);
    const delimiter = spaced ? `${separator} ` : separator;
    const { data, errors } = parse(start, delimiter);
    const rows = errors.some(({ code }) => code === "InvalidQuotes") ? lineByLine(start, delimiter) : data;
    const layout = findLayout(rows, given);
    const width = layout.header.length;
    const even = width > 1 ? rows.filter((row) => row.length === width).length : 0;
    // Spaces also part the words of a title or a header, so they must prove themselves on the rows.
    const proven =
      separator !== " " || (even * 2 > rows.length - layout.above && !/[,;\t|]/.test(layout.header.join("")));
    return { delimiter, format, layout, merit: proven ? layout.score * SEARCHED_ROWS + even : -1 };
  });
  const { delimiter, format, layout } = trials.reduce((best, trial) => (trial.merit > best.merit ? trial : best));
  return {
    name: text.source.name,
    format: layout.format ?? format,
    unit: "line",
    header: layout.header,
    owner: layout.owner,
    rows: () => rowsOf(text, delimiter, layout.above),
  };
}
