import { Tally } from "../collections/tally.ts";
import { UNCATEGORISED } from "../domain/view.ts";
import type { PlaceEntry, Visit, VisitId } from "../domain/visit.ts";
import type { Index } from "./index/build.ts";
import { Columns } from "./index/columns.ts";
import type { Grouping, RowCounts } from "./index/layout.ts";
import { NameTable } from "./index/name-table.ts";
import { Groups, type RowList } from "./index/row-list.ts";
import { Rows } from "./index/rows.ts";
import { cellOf } from "./stops.ts";

/** A visit with what the counts need of it. */
export type CountedVisit = VisitId & Pick<Visit, "lat" | "category">;

type StoredPlace = [id: string, name: string | null, category: string | null, lat: number | null, lon: number | null];

/** An index with the visits that have been added and removed since it was built. It deals in numbers alone. */
export class VisitLog {
  readonly index: Index;
  readonly rows: Rows;
  readonly users: NameTable;
  readonly places: NameTable;
  readonly cells: NameTable;
  readonly everyone: RowList;
  /** Each user's first visit, and each place's. */
  readonly userFirsts: RowList;
  readonly placeFirsts: RowList;
  readonly byUser: Groups;
  readonly byPlace: Groups;
  /** By the place of the user's visit before. */
  readonly byOrigin: Groups;
  readonly byCell: Groups;
  /** The places that are new, or are described anew, since the index was built. */
  readonly described = new Map<number, PlaceEntry & { cell: number }>();
  /** How many visits have been added or removed. */
  edits = 0;
  readonly #categoryNames: NameTable;
  readonly #categories = new Tally<string>();
  /** The places whose first visit is not the one in the index. */
  readonly #reordered = new Set<number>();
  #located: number;

  constructor(index: Index) {
    const { layout, words } = index;
    this.index = index;
    this.rows = new Rows(index);
    this.users = new NameTable(words, layout.users);
    this.places = new NameTable(words, layout.places);
    this.cells = new NameTable(words, layout.cells);
    this.#categoryNames = new NameTable(words, layout.categories);
    const groups = (grouping: Grouping) => new Groups(words, layout[grouping], this.rows);
    this.everyone = groups("everyone").editable(0);
    this.userFirsts = groups("userFirsts").editable(0);
    this.placeFirsts = groups("placeFirsts").editable(0);
    this.byUser = groups("byUser");
    this.byPlace = groups("byPlace");
    this.byOrigin = groups("byOrigin");
    this.byCell = groups("byCell");
    for (const [category, visits] of layout.counts.categories) this.#categories.add(category, visits);
    this.#located = layout.counts.located;
  }

  get counts(): RowCounts {
    return { located: this.#located, categories: [...this.#categories].filter(([, visits]) => visits > 0) };
  }

  entryOf(number: number): PlaceEntry {
    const described = this.described.get(number);
    if (described) return described;
    const [place, name, category, lat, lon] = this.places.entry(number) as StoredPlace;
    return { place, name, category, lat, lon };
  }

  categoryOf(place: number): string {
    const { words, layout } = this.index;
    const described = this.described.get(place);
    if (described) return described.category ?? UNCATEGORISED;
    return this.#categoryNames.nameOf(words.at(layout.categoryOfPlace + place));
  }

  /** A place's position in order of first visit, or Infinity if it has no visit. */
  orderOf(place: number): number {
    if (!this.#reordered.has(place)) return this.placeFirsts.movedTo(place);
    const first = this.byPlace.of(place).find(0);
    return first === undefined ? Infinity : this.placeFirsts.positionOf(first);
  }

  find({ user, place, atMs }: VisitId): number | undefined {
    const [own, number] = [this.byUser.of(this.users.find(user)), this.places.find(place)];
    for (let at = own.countBefore(atMs); at < own.length && this.rows.atMs(own.at(at)) === atMs; at++) {
      if (this.rows.place(own.at(at)) === number) return own.at(at);
    }
    return undefined;
  }

  /** `describe` is asked if this is now the place's first visit. */
  add(visit: Visit, describe: (first: PlaceEntry) => PlaceEntry): void {
    const [user, place] = [this.users.add(visit.user), this.places.add(visit.place)];
    const row = this.rows.add({ atMs: visit.atMs, offsetMin: visit.offsetMin, user, place }, visit.untilMs ?? null);
    const first = this.byPlace.of(place).find(0);
    if (first === undefined || this.rows.isBefore(row, first)) this.describe(describe(visit));
    this.#file(row, "insert", "remove");
    this.#count(visit, 1);
  }

  remove(row: number, visit: CountedVisit): void {
    this.#file(row, "remove", "insert");
    this.#count(visit, -1);
  }

  describe({ place, name, category, lat, lon }: PlaceEntry): void {
    const number = this.places.add(place);
    const [visits, cell] = [this.byPlace.of(number), this.cells.add(cellOf({ lat, lon }))];
    for (let at = 0; at < visits.length && cell !== this.#cellOf(number); at++) {
      this.byCell.editable(this.#cellOf(number)).remove(visits.at(at));
      this.byCell.editable(cell).insert(visits.at(at));
    }
    this.described.set(number, { place, name, category, lat, lon, cell });
  }

  /** All visits in time order, to build a new index from. It reads the rows in the order in which they are stored. */
  columns(): Columns {
    const { rows, everyone } = this;
    const columns = new Columns();
    columns.reserve(everyone.length);
    columns.length = everyone.length;
    columns.carried = this.counts;
    for (let user = 0; user < this.users.count; user++) columns.users.of(this.users.nameOf(user));
    const numbers = new Int32Array(this.places.count);
    for (let at = 0; at < this.placeFirsts.length; at++) {
      const row = this.placeFirsts.at(at);
      numbers[rows.place(row)] = columns.numberOf(this.entryOf(rows.place(row)), rows.atMs(row));
    }
    const ranks = new Int32Array(rows.length).fill(-1);
    for (let rank = 0; rank < everyone.length; rank++) ranks[everyone.at(rank)] = rank;
    for (let row = 0; row < ranks.length; row++) {
      const rank = ranks[row]!;
      if (rank < 0) continue;
      columns.atMs[rank] = rows.atMs(row);
      columns.untilMs[rank] = rows.untilMs(row) ?? Number.NaN;
      columns.offsetMin[rank] = rows.offsetMin(row);
      columns.user[rank] = rows.user(row);
      columns.place[rank] = numbers[rows.place(row)]!;
    }
    return columns;
  }

  #cellOf(place: number): number {
    return this.described.get(place)?.cell ?? this.index.words.at(this.index.layout.cellOfPlace + place);
  }

  #count({ lat, category }: CountedVisit, change: number): void {
    if (lat !== null) this.#located += change;
    if (category !== null) this.#categories.add(category, change);
    this.edits++;
  }

  /** Puts a row into every list, or with the two actions swapped takes it out. Its neighbours change lists with it. */
  #file(row: number, put: "insert" | "remove", take: "insert" | "remove"): void {
    const { rows } = this;
    const place = rows.place(row);
    function between(list: RowList): [before: number | undefined, after: number | undefined] {
      list[put](row);
      const position = list.positionOf(row);
      return [list.find(position - 1), list.find(position + Number(put === "insert"))];
    }
    this.everyone[put](row);
    this.byCell.editable(this.#cellOf(place))[put](row);

    const [previous, next] = between(this.byUser.editable(rows.user(row)));
    const following = previous === undefined ? this.userFirsts : this.byOrigin.editable(rows.place(previous));
    following[put](row);
    if (next !== undefined) {
      following[take](next);
      this.byOrigin.editable(place)[put](next);
    }
    const [earlier, later] = between(this.byPlace.editable(place));
    if (earlier !== undefined) return;
    this.#reordered.add(place);
    this.placeFirsts[put](row);
    if (later !== undefined) this.placeFirsts[take](later);
  }
}
