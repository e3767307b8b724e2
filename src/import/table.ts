import type { KnownFormat } from "./known-formats.ts";

/** Some rows of a table, and where each stands in its file. */
export interface Rows {
  cells: string[][];
  lines: number[];
}

/** What every reader makes of a file, so that all formats share one validation and one import path. */
export interface Table {
  /** The file, and the sheet or the entry within it. */
  name: string;
  format: string;
  /** What `Rows.lines` counts. */
  unit: "line" | "row" | "record";
  header: string[];
  /** Reads from the start each time. */
  rows(): AsyncIterable<Rows> | Iterable<Rows>;
  /** Set by a reader that knows the format by more than its header. */
  known?: KnownFormat;
  /** Whose rows they are, where a title or the folder says so. */
  owner?: string;
  /** Its layout is that of the other files in an account's export, so beside one it holds no visits. */
  aside?: boolean;
}

/** A row with no cells, which stands for an entry that is no visit so that the report can count it. */
type LeftOut = string[] & { reason?: string };

/** `reason` completes "Left out 3 rows: …". */
export const leftOut = (reason: string): LeftOut => Object.assign([], { reason });
export const reasonLeftOut = (row: LeftOut) => row.reason;

export function isBlank(cells: string[]): boolean {
  return cells.every((cell) => cell.trim() === "");
}

/** The table with each of its rows changed, or left out. */
export function mapRows(table: Table, change: (row: string[]) => string[]): Table {
  async function* rows(): AsyncIterable<Rows> {
    for await (const { cells, lines } of table.rows()) {
      yield { cells: cells.map((row) => (isBlank(row) ? row : change(row))), lines };
    }
  }
  return { ...table, rows };
}

const BATCH_ROWS = 1000;

/** Rows that are in memory already, numbered from `firstLine`. */
export function* batchesOf<T>(items: T[], firstLine: number, cellsOf: (item: T) => string[]): Iterable<Rows> {
  for (let at = 0; at < items.length; at += BATCH_ROWS) {
    const cells = items.slice(at, at + BATCH_ROWS).map(cellsOf);
    yield { cells, lines: cells.map((_, offset) => firstLine + at + offset) };
  }
}

/** The first rows that are not blank. */
export async function sampleOf(table: Table): Promise<string[][]> {
  const sample: string[][] = [];
  for await (const { cells } of table.rows()) {
    for (const row of cells) if (!isBlank(row) && sample.push(row) === BATCH_ROWS) return sample;
  }
  return sample;
}
