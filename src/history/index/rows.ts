import { DAY_MS } from "../../domain/time.ts";
import type { Index } from "./build.ts";
import { FIELD, RECORD_WORDS } from "./layout.ts";
import type { Words } from "./words.ts";

interface Row {
  atMs: number;
  offsetMin: number;
  user: number;
  place: number;
}

/** The rows of an index, and after them those added since. A row keeps its number, even once it is removed. */
export class Rows {
  /** No visit ends later. */
  latestEndMs: number;
  readonly #words: Words;
  readonly #records: number;
  readonly #stored: number;
  readonly #added: Row[] = [];
  readonly #ends = new Map<number, number | null>();

  constructor({ layout, words }: Index) {
    this.#words = words;
    this.#records = layout.records;
    this.#stored = layout.rows;
    this.latestEndMs = layout.latestEndMs ?? -Infinity;
  }

  get length(): number {
    return this.#stored + this.#added.length;
  }

  add(row: Row, untilMs: number | null): number {
    this.setEnd(this.length, untilMs);
    return this.#stored + this.#added.push(row) - 1;
  }

  setEnd(row: number, untilMs: number | null): void {
    this.#ends.set(row, untilMs);
    this.latestEndMs = Math.max(this.latestEndMs, untilMs ?? -Infinity);
  }

  atMs(row: number): number {
    if (row >= this.#stored) return this.#added[row - this.#stored]!.atMs;
    return this.#field(row, FIELD.day) * DAY_MS + this.#field(row, FIELD.clockMs);
  }

  untilMs(row: number): number | null {
    const set = this.#ends.size > 0 ? this.#ends.get(row) : undefined;
    if (set !== undefined) return set;
    const days = this.#field(row, FIELD.offsetAndDays) & 0xffff;
    return days === 0 ? null : (this.#field(row, FIELD.day) + days - 1) * DAY_MS + this.#field(row, FIELD.endClockMs);
  }

  offsetMin(row: number): number {
    return row < this.#stored
      ? this.#field(row, FIELD.offsetAndDays) >> 16
      : this.#added[row - this.#stored]!.offsetMin;
  }

  user(row: number): number {
    return row < this.#stored ? this.#field(row, FIELD.user) : this.#added[row - this.#stored]!.user;
  }

  place(row: number): number {
    return row < this.#stored ? this.#field(row, FIELD.place) : this.#added[row - this.#stored]!.place;
  }

  /** Time order, ties in the order of their coming. */
  isBefore(row: number, other: number): boolean {
    const apartMs = this.atMs(row) - this.atMs(other);
    return apartMs === 0 ? this.#rank(row) < this.#rank(other) : apartMs < 0;
  }

  #rank(row: number): number {
    return row < this.#stored ? this.#field(row, FIELD.rank) : row;
  }

  #field(row: number, field: number): number {
    return this.#words.at(this.#records + RECORD_WORDS * row + field);
  }
}
