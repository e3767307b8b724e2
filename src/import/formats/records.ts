import { remembering } from "../cells/remembering.ts";
import { LIMITS, pastLimit } from "../refusals.ts";
import { batchesOf, type Rows, type Table } from "../table.ts";

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const keysOf = remembering((path) => path.split("."));

/** The value at a dotted path, or undefined. */
export function dig(value: unknown, path: string): unknown {
  return keysOf(path).reduce(
    (inner, key) => (typeof inner === "object" ? (inner as Json | null)?.[key] : undefined),
    value,
  );
}

export function cellOf(value: unknown): string {
  if (Array.isArray(value))
    return `[${value.slice(0, 8).map((item) => (typeof item === "string" ? JSON.stringify(item) : String(typeof item === "object" ? "" : item)))}]`;
  return value === null || value === undefined || typeof value === "object" ? "" : String(value);
}

export function tooDeep(name: string): Error {
  return pastLimit(`${name} is nested past the limit of ${LIMITS.nesting} levels.`, "Give one flat record a visit.");
}

/** Gives nested records columns named like "venue.location.lat", in the order in which they are first met. */
export class Flattener {
  readonly #name: string;
  readonly #columns = new Map<string, number>();

  constructor(name: string) {
    this.#name = name;
  }

  get header(): string[] {
    return [...this.#columns.keys()];
  }

  cells(record: unknown): string[] {
    const cells = new Array<string>(this.#columns.size).fill("");
    if (isObject(record)) this.#fill(cells, record, "", 1);
    return cells;
  }

  #fill(cells: string[], record: Json, prefix: string, depth: number): void {
    if (depth > LIMITS.nesting) throw tooDeep(this.#name);
    for (const key in record) {
      const value = record[key];
      // Of a list of objects, such as a venue's categories, the first stands for all.
      const inner = Array.isArray(value) && isObject(value[0]) ? value[0] : value;
      // MongoDB wraps values as in {"$date": …}.
      const path = key.startsWith("$") && prefix ? prefix.slice(0, -1) : prefix + key;
      if (isObject(inner)) this.#fill(cells, inner, `${path}.`, depth + 1);
      else cells[this.#columnOf(path)] = cellOf(value);
    }
  }

  #columnOf(path: string): number {
    const at = this.#columns.get(path) ?? this.#columns.set(path, this.#columns.size).size - 1;
    if (at < LIMITS.columns) return at;
    throw pastLimit(`${this.#name} is past the limit of ${LIMITS.columns} columns.`, "Give one flat record a visit.");
  }
}

/** Rows from records that are not held, but read anew each time. */
export function streamedRows(stream: () => AsyncIterable<unknown[]>, cellsOf: (record: unknown) => string[]) {
  return async function* (): AsyncIterable<Rows> {
    let line = 1;
    for await (const records of stream()) yield { cells: records.map(cellsOf), lines: records.map(() => line++) };
  };
}

export function recordsTable(name: string, format: string, records: unknown[]): Table {
  const flattener = new Flattener(name);
  // A field can first appear in the last record, so all are seen before the header is taken.
  for (const record of records) flattener.cells(record);
  const rows = () => batchesOf(records, 1, (record) => flattener.cells(record));
  return { name, format, unit: "record", header: flattener.header, rows };
}
