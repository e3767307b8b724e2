import type { View } from "../domain/view.ts";
import type { PlaceEntry, Visit, VisitId } from "../domain/visit.ts";
import { AsOfView, type Names, type Sources } from "./as-of-view.ts";
import { buildIndex, type Index, inMemory } from "./index/build.ts";
import { Columns } from "./index/columns.ts";
import { LoggedStops } from "./logged-stops.ts";
import { PlaceIndex } from "./place-index.ts";
import { byTime, type Descriptions, describer } from "./stops.ts";
import { type CountedVisit, VisitLog } from "./visit-log.ts";

/** Past this many objects in all, for an edit to drop, or out of use, new views start with none. Open ones keep theirs. */
export const MOST_OBJECTS = { kept: 2_000_000, dropped: 50_000, unused: 50_000 };

/** Up to this many visits are laid over an index of some size. With more it is quicker to build a new one. */
export const mostEdits = (rows: number) => Math.max(2000, rows / 512);

const emptyIndex = () => inMemory(buildIndex(new Columns(), new Int32Array(0), (entry) => entry));

/**
 * All visits, as time-sorted lists in an index that is read as it is needed. What was known at any instant is a
 * prefix of each list, so a view of the past costs a binary search.
 *
 * @example
 * const history = new History().add(visits);
 * history.before(Date.parse("2012-12-21T13:00Z")).visitsBy("349").last(10);
 */
export class History {
  readonly names: Names = { zones: new Map(), merged: new Map() };
  /** It needs to cover only the places that are yet to be added or described. */
  readonly descriptions: Descriptions;
  #sources: Sources;

  constructor(table: PlaceEntry[] = [], index: Index = emptyIndex()) {
    this.descriptions = { listed: new Map(table.map((entry) => [entry.place, entry])), corrected: new Map() };
    this.#sources = this.#over(index);
  }

  /** The rows, for those who store or count them. */
  get log(): VisitLog {
    return this.#sources.stops.log;
  }

  /** The time of the latest visit, or -Infinity. */
  get endMs(): number {
    const { everyone, rows } = this.log;
    return everyone.length === 0 ? -Infinity : rows.atMs(everyone.at(everyone.length - 1));
  }

  /** The earliest cutoff at which every visit and every end is known. */
  get completeMs(): number {
    return Math.max(0, this.endMs + 1, this.log.rows.latestEndMs);
  }

  before(cutoffMs: number): View {
    if (this.#sources.stops.made > MOST_OBJECTS.kept) this.#use(this.#sources.stops.emptied());
    return new AsOfView(this.#sources, cutoffMs);
  }

  /** Says that the next questions are about another region, so what was read for the last ones can go. */
  moveOn(): void {
    if (this.#sources.stops.made > MOST_OBJECTS.unused) this.#use(this.#sources.stops.emptied());
  }

  /** Adds distinct visits, in any order. */
  add(visits: readonly Visit[]): this {
    const { log } = this;
    if (log.everyone.length === 0 || visits.length > mostEdits(log.everyone.length)) {
      const columns = log.columns().add(visits);
      this.#sources = this.#over(inMemory(buildIndex(columns, columns.inTimeOrder(), describer(this.descriptions))));
    } else if (visits.length > 0) {
      const sorted = visits.toSorted(byTime);
      this.#outdate(sorted[0]!.atMs + 1);
      for (const visit of sorted) log.add(visit, describer(this.descriptions));
    }
    return this;
  }

  /** If it was its place's first visit, the place must be described again. */
  remove(visit: CountedVisit): void {
    const row = this.log.find(visit);
    if (row === undefined) return;
    this.#outdate(visit.atMs);
    this.log.remove(row, visit);
  }

  setEnd(visit: VisitId, untilMs: number): void {
    const row = this.log.find(visit);
    if (row === undefined) return;
    this.#outdate(visit.atMs);
    this.log.rows.setEnd(row, untilMs);
  }

  /** Says what a place's first visit now says of it. */
  describe(first: PlaceEntry): void {
    const { byPlace, places, rows } = this.log;
    const row = byPlace.of(places.find(first.place)).find(0);
    if (row === undefined) return;
    this.#outdate(rows.atMs(row));
    this.log.describe(describer(this.descriptions)(first));
  }

  #over(index: Index): Sources {
    const log = new VisitLog(index);
    return { stops: new LoggedStops(log), spatial: new PlaceIndex(log), names: this.names };
  }

  #use(stops: LoggedStops): void {
    this.#sources = { ...this.#sources, stops };
  }

  /** To be called before the history changes at an instant. Whatever was made from later visits is made anew. */
  #outdate(fromMs: number): void {
    const { stops, spatial } = this.#sources;
    spatial.outdate();
    if (stops.made === 0) return;
    const position = this.log.everyone.countBefore(fromMs);
    if (this.log.everyone.length - position > MOST_OBJECTS.dropped) this.#use(new LoggedStops(this.log));
    else stops.dropFrom(position);
  }
}
