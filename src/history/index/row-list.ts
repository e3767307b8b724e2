import { getOrCreate } from "../../collections/tally.ts";
import type { GroupsLayout } from "./layout.ts";
import type { Rows } from "./rows.ts";
import type { Words } from "./words.ts";

/** How many of the positions below `length` pass, where those that pass come first. Usually all do. */
function passing(length: number, passes: (position: number) => boolean): number {
  if (length === 0 || passes(length - 1)) return length;
  let low = 0;
  for (let high = length - 1; low < high; ) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** What has happened to a stored list. */
interface Edits {
  /** Stored positions, in order. */
  removed: number[];
  /** In time order, each with the number of stored rows before it, removed or not. */
  added: { row: number; after: number }[];
}

/** Rows in time order: a list in the index, with edits laid over it. An edit costs the same wherever in time it falls. */
export class RowList {
  length: number;
  readonly #groups: Groups;
  readonly #start: number;
  readonly #stored: number;
  #edits: Edits | undefined;

  constructor(groups: Groups, start: number, length: number) {
    this.#groups = groups;
    this.#start = start;
    this.#stored = length;
    this.length = length;
  }

  at(position: number): number {
    if (!this.#edits) return this.#storedAt(position);
    const { added, removed } = this.#edits;
    const positionOf = (at: number) => this.#keptBefore(added[at]!.after) + at;
    const earlier = passing(added.length, (at) => positionOf(at) <= position);
    if (earlier > 0 && positionOf(earlier - 1) === position) return added[earlier - 1]!.row;
    const kept = position - earlier;
    return this.#storedAt(kept + passing(removed.length, (at) => removed[at]! - at <= kept));
  }

  /** The row at a position that may be out of range. */
  find(position: number): number | undefined {
    return position >= 0 && position < this.length ? this.at(position) : undefined;
  }

  countBefore(cutoffMs: number): number {
    const { rows } = this.#groups;
    return cutoffMs === Infinity ? this.length : passing(this.length, (at) => rows.atMs(this.at(at)) < cutoffMs);
  }

  /** Where a row is, or would be. */
  positionOf(row: number): number {
    const { rows, layout } = this.#groups;
    if (!this.#edits && layout.rows === null) return row - this.#start;
    return passing(this.length, (at) => rows.isBefore(this.at(at), row));
  }

  /** Where the row is now that was stored at a position. It reads no row. */
  movedTo(stored: number): number {
    if (!this.#edits) return stored;
    const { added } = this.#edits;
    return this.#keptBefore(stored) + passing(added.length, (at) => added[at]!.after <= stored);
  }

  insert(row: number): void {
    const { added } = this.#editable();
    const at = passing(added.length, (other) => this.#groups.rows.isBefore(added[other]!.row, row));
    added.splice(at, 0, { row, after: this.#storedBefore(row) });
    this.length++;
  }

  remove(row: number): void {
    const { added, removed } = this.#editable();
    const at = added.findLastIndex((other) => other.row === row);
    if (at >= 0) added.splice(at, 1);
    else {
      const position = this.#storedBefore(row);
      removed.splice(position - this.#keptBefore(position), 0, position);
    }
    this.length--;
  }

  #editable(): Edits {
    this.#edits ??= { added: [], removed: [] };
    return this.#edits;
  }

  #storedAt(position: number): number {
    const { words, layout } = this.#groups;
    return layout.rows === null ? this.#start + position : words.at(layout.rows + this.#start + position);
  }

  #storedBefore(row: number): number {
    return passing(this.#stored, (at) => this.#groups.rows.isBefore(this.#storedAt(at), row));
  }

  #keptBefore(position: number): number {
    const { removed } = this.#edits!;
    return position - passing(removed.length, (at) => removed[at]! < position);
  }
}

/** The lists of one grouping, by the group's number. */
export class Groups {
  readonly words: Words;
  readonly layout: GroupsLayout;
  readonly rows: Rows;
  readonly #edited = new Map<number, RowList>();

  constructor(words: Words, layout: GroupsLayout, rows: Rows) {
    this.words = words;
    this.layout = layout;
    this.rows = rows;
  }

  /** For reading. A group that does not exist is empty. */
  of(group = -1): RowList {
    const edited = this.#edited.size > 0 ? this.#edited.get(group) : undefined;
    if (edited) return edited;
    if (group < 0 || group >= this.layout.count) return new RowList(this, 0, 0);
    const start = this.words.at(this.layout.starts + group);
    return new RowList(this, start, this.words.at(this.layout.starts + group + 1) - start);
  }

  editable(group: number): RowList {
    return getOrCreate(this.#edited, group, () => this.of(group));
  }
}
