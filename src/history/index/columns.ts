import { Numbering } from "../../collections/numbering.ts";
import { detached } from "../../collections/strings.ts";
import { Tally } from "../../collections/tally.ts";
import { withRoom } from "../../collections/with-room.ts";
import type { PlaceEntry, Visit } from "../../domain/visit.ts";
import type { RowCounts } from "./layout.ts";

const RADIX = 2 ** 14;

/** Visits as columns of numbers, in the order in which they came: what an index is built from. */
export class Columns {
  length = 0;
  atMs = new Float64Array(0);
  /** NaN for a visit with no end. */
  untilMs = new Float64Array(0);
  offsetMin = new Int16Array(0);
  user = new Int32Array(0);
  place = new Int32Array(0);
  readonly users = new Numbering();
  readonly places = new Numbering();
  /** Each place as its earliest visit describes it. */
  readonly firsts: PlaceEntry[] = [];
  readonly #firstMs: number[] = [];
  /** Counts for the rows that were not given to `add`. */
  carried: RowCounts = { located: 0, categories: [] };
  /** Twice the category's number from 1, plus 1 for a row with coordinates. */
  #said = new Int32Array(0);
  readonly #categories = new Numbering();

  reserve(rows: number): void {
    this.atMs = withRoom(this.atMs, rows);
    this.untilMs = withRoom(this.untilMs, rows);
    this.offsetMin = withRoom(this.offsetMin, rows);
    this.user = withRoom(this.user, rows);
    this.place = withRoom(this.place, rows);
    this.#said = withRoom(this.#said, rows);
  }

  add(visits: readonly Visit[]): this {
    this.reserve(this.length + visits.length);
    for (const visit of visits) {
      const { user, atMs, untilMs, offsetMin, lat, category } = visit;
      const row = this.length++;
      this.atMs[row] = atMs;
      this.untilMs[row] = untilMs ?? Number.NaN;
      this.offsetMin[row] = offsetMin;
      this.user[row] = this.users.of(user);
      this.place[row] = this.numberOf(visit, atMs);
      this.#said[row] = (category === null ? 0 : 2 * this.#categories.of(category) + 2) + Number(lat !== null);
    }
    return this;
  }

  /** A place's number. What is said of it is kept if nothing was said earlier. */
  numberOf({ place, lat, lon, category, name }: PlaceEntry, atMs: number): number {
    const number = this.places.of(place);
    if (atMs < (this.#firstMs[number] ?? Infinity)) {
      const first = this.firsts[number];
      this.#firstMs[number] = atMs;
      this.firsts[number] = {
        place: this.places.all[number]!,
        lat,
        lon,
        category: category && this.#categories.all[this.#categories.of(category)]!,
        name: name === first?.name ? first.name : name && detached(name),
      };
    }
    return number;
  }

  /** The rows in time order, ties in the order of their coming. A radix sort, as there may be tens of millions. */
  inTimeOrder(): Int32Array {
    const { atMs, length } = this;
    let order = new Int32Array(length);
    let [fromMs, toMs, isSorted] = [Infinity, -Infinity, true];
    for (let row = 0; row < length; row++) {
      order[row] = row;
      isSorted &&= atMs[row]! >= toMs;
      fromMs = Math.min(fromMs, atMs[row]!);
      toMs = Math.max(toMs, atMs[row]!);
    }
    if (isSorted) return order;
    const digits = new Int32Array(length);
    for (let unit = 1; unit <= toMs - fromMs; unit *= RADIX) {
      for (let at = 0; at < length; at++) digits[at] = ((atMs[order[at]!]! - fromMs) / unit) & (RADIX - 1);
      order = grouped(digits, RADIX, order).rows;
    }
    return order;
  }

  /** Keeps the first of the rows in time order that have the same user, place and instant. */
  distinct(order: Int32Array): Int32Array {
    let seen = new Set<number>();
    return order.filter((row, at) => {
      const isTied = at > 0 && this.atMs[row] === this.atMs[order[at - 1]!];
      if (!isTied && this.atMs[row] !== this.atMs[order[at + 1]!]) return true;
      if (!isTied) seen = new Set();
      return seen.size < seen.add(this.user[row]! * this.firsts.length + this.place[row]!).size;
    });
  }

  countsOf(rows: Int32Array): RowCounts {
    const kinds = new Int32Array(2 * this.#categories.all.length + 2);
    for (let at = 0; at < rows.length; at++) kinds[this.#said[rows[at]!]!]!++;
    const categories = new Tally<string>();
    for (const [category, visits] of this.carried.categories) categories.add(category, visits);
    for (const [at, name] of this.#categories.all.entries())
      categories.add(name, kinds[2 * at + 2]! + kinds[2 * at + 3]!);
    const located = kinds.reduce((sum, visits, kind) => sum + (kind % 2) * visits, this.carried.located);
    return { located, categories: [...categories].filter(([, visits]) => visits > 0) };
  }
}

/** A stable counting sort of rows by keys below `count`. A row with a negative key is left out. */
export function grouped(keys: Int32Array, count: number, all: Int32Array) {
  const starts = new Int32Array(count + 1);
  for (let at = 0; at < keys.length; at++) if (keys[at]! >= 0) starts[keys[at]! + 1]!++;
  for (let key = 0; key < count; key++) starts[key + 1]! += starts[key]!;
  const [rows, next] = [new Int32Array(starts[count]!), starts.slice()];
  for (let at = 0; at < keys.length; at++) if (keys[at]! >= 0) rows[next[keys[at]!]!++] = all[at]!;
  return { starts, rows };
}
