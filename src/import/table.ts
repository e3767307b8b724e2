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
  /** One person's export from an app: it has no user column, and a stay in it may lack a place id. */
  personal?: boolean;
  /** Entries that its reader left out because they are not visits, such as journeys. */
  skipped?: number;
}

const BATCH_ROWS = 1000;

/** Rows that are in memory already, numbered from `firstLine`. */
export function* batchesOf<T>(items: T[], firstLine: number, cellsOf: (item: T) => string[]): Iterable<Rows> {
  for (let at = 0; at < items.length; at += BATCH_ROWS) {
    const cells = items.slice(at, at + BATCH_ROWS).map(cellsOf);
    yield { cells, lines: cells.map((_, offset) => firstLine + at + offset) };
  }
}

export function isBlank(cells: string[]): boolean {
  return cells.every((cell) => cell.trim() === "");
}

/** The first rows that are not blank. */
export async function sampleOf(table: Table): Promise<string[][]> {
  const sample: string[][] = [];
  for await (const { cells } of table.rows()) {
    for (const row of cells) if (!isBlank(row) && sample.push(row) === BATCH_ROWS) return sample;
  }
  return sample;
}
