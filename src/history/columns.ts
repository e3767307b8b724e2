import { countBefore } from "../collections/sorted.ts";

type Numbers = Int16Array | Int32Array | Float64Array;

/** The same array if it has room for `length` values, else a longer copy. */
export function withRoom<Column extends Numbers>(column: Column, length: number): Column {
  if (length <= column.length) return column;
  const longer = new (column.constructor as new (length: number) => Column)(Math.ceil(1.25 * length) + 16);
  longer.set(column);
  return longer;
}

export const NO_ROW = -1;

/**
 * Rows grouped by a small whole number. Each row links to the one before it in its group, and a group is listed only
 * when it is first read, so indexing millions of rows makes no objects.
 */
export class Groups {
  #earlier = new Int32Array(0);
  #latest = new Int32Array(0);
  #sizes = new Int32Array(0);
  readonly #listed: (number[] | undefined)[] = [];

  /** Makes room for rows and groups below these counts. */
  reserve(rows: number, groups: number): void {
    const known = this.#latest.length;
    this.#earlier = withRoom(this.#earlier, rows);
    this.#latest = withRoom(this.#latest, groups).fill(NO_ROW, known);
    this.#sizes = withRoom(this.#sizes, groups);
    this.#listed.length = this.#latest.length;
  }

  /** The row before this one in its group, or NO_ROW. */
  before(row: number): number {
    return this.#earlier[row]!;
  }

  push(group: number, row: number): void {
    this.#earlier[row] = this.#latest[group]!;
    this.#latest[group] = row;
    this.#sizes[group]!++;
    this.#listed[group]?.push(row);
  }

  pop(group: number): void {
    this.#latest[group] = this.before(this.#latest[group]!);
    this.#sizes[group]!--;
    this.#listed[group]?.pop();
  }

  /** How many of a group's rows have a time before the cutoff. If all do, it need not be listed. */
  countBefore(group: number, timesMs: Float64Array, cutoffMs: number): number {
    const size = this.#sizes[group]!;
    if (size === 0 || timesMs[this.#latest[group]!]! < cutoffMs) return size;
    return countBefore(this.rowsOf(group), (row) => timesMs[row]! < cutoffMs);
  }

  /** In order. The list is live, and is not to be changed. */
  rowsOf(group: number): readonly number[] {
    let rows = this.#listed[group];
    if (!rows) {
      rows = [];
      for (let row = this.#latest[group]!; row !== NO_ROW; row = this.before(row)) rows.push(row);
      this.#listed[group] = rows.reverse();
    }
    return rows;
  }
}

/** Numbers names in order of first appearance. */
export class Names {
  readonly all: string[] = [];
  readonly #numbers = new Map<string, number>();

  find(name: string): number | undefined {
    return this.#numbers.get(name);
  }

  add(name: string): number {
    const known = this.#numbers.get(name);
    if (known !== undefined) return known;
    this.#numbers.set(name, this.all.length);
    return this.all.push(name) - 1;
  }

  /** Forgets the newest. */
  pop(): void {
    this.#numbers.delete(this.all.pop()!);
  }
}
