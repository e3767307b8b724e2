import { countBefore } from "../collections/sorted.ts";
import { DAY_MS, HOUR_MS, localDay, MINUTE_MS } from "../domain/time.ts";
import { detailsOf, type Place, type Stop } from "../domain/view.ts";
import type { PackedVisits, PlaceEntry, Visit } from "../domain/visit.ts";
import { Groups, Names, NO_ROW, withRoom } from "./columns.ts";
import { makePlace, Stay, visitOf } from "./stops.ts";

/**
 * A row as agents see it. The visit before it is made only when someone asks. It holds only small whole numbers,
 * because V8 keeps any other in an object of its own, and reading visits is mostly waiting for memory.
 */
class LoggedStop extends Stay implements Stop {
  readonly user: string;
  readonly place: Place;
  readonly offsetMin: number;
  readonly day: number;
  readonly #clockMs: number;
  readonly ordinal: number;
  readonly #log: VisitLog;
  readonly #previousRow: number;
  #previous: Stop | undefined;

  constructor(log: VisitLog, row: number) {
    super(log.atMs[row]!, Number.isNaN(log.untilMs[row]) ? null : log.untilMs[row]!);
    this.user = log.users.all[log.userOf[row]!]!;
    this.place = log.places[log.placeOf[row]!]!;
    const [atMs, offsetMin] = [log.atMs[row]!, log.offsetMin[row]!];
    this.offsetMin = offsetMin;
    this.day = localDay({ atMs, offsetMin }) | 0;
    this.#clockMs = (atMs + offsetMin * MINUTE_MS - this.day * DAY_MS) | 0;
    this.ordinal = log.ordinals[row]!;
    this.#log = log;
    this.#previousRow = log.byUser.before(row);
  }

  get atMs(): number {
    return this.day * DAY_MS + this.#clockMs - this.offsetMin * MINUTE_MS;
  }

  get hour(): number {
    return this.#clockMs / HOUR_MS;
  }

  get previous(): Stop | undefined {
    if (this.ordinal > 0) this.#previous ??= this.#log.stopAt(this.#previousRow);
    return this.#previous;
  }
}

/** Visits as columns of numbers, in time order, grouped by user, place, cell and the place that they left. */
export class VisitLog {
  length = 0;
  /** No visit ends later. */
  latestEndMs = -Infinity;
  atMs = new Float64Array(0);
  untilMs = new Float64Array(0);
  offsetMin = new Int16Array(0);
  userOf = new Int32Array(0);
  placeOf = new Int32Array(0);
  ordinals = new Int32Array(0);

  readonly users = new Names();
  readonly placeIds = new Names();
  readonly cells = new Names();
  readonly places: Place[] = [];

  readonly byUser = new Groups();
  readonly byPlace = new Groups();
  readonly byOrigin = new Groups();
  readonly byCell = new Groups();

  readonly #cellOfPlace: number[] = [];
  readonly #firstRowOfPlace: number[] = [];
  readonly #stops: (Stop | undefined)[] = [];

  stopAt(row: number): Stop {
    this.#stops[row] ??= new LoggedStop(this, row);
    return this.#stops[row];
  }

  rowsBefore(cutoffMs: number): number {
    return countBefore(this.atMs, (atMs) => atMs < cutoffMs, this.length);
  }

  placesBefore(cutoffMs: number): number {
    return countBefore(this.#firstRowOfPlace, (row) => this.atMs[row]! < cutoffMs);
  }

  /** `visits` are in time order, and none is before the last row. `describe` is asked about each new place. */
  append(visits: readonly Visit[], describe: (first: Visit) => PlaceEntry): void {
    this.#reserve(this.length + visits.length);
    for (let at = 0, row = this.length; at < visits.length; at++, row++) {
      const visit = visits[at]!;
      this.atMs[row] = visit.atMs;
      this.untilMs[row] = visit.untilMs ?? Number.NaN;
      this.offsetMin[row] = visit.offsetMin;
      this.userOf[row] = this.users.add(visit.user);
      this.placeOf[row] = this.placeIds.find(visit.place) ?? this.#addPlace(describe(visit));
    }
    this.#index(this.length + visits.length);
  }

  /** Takes back the rows from this one on. */
  removeFrom(first: number): Visit[] {
    const removed: Visit[] = [];
    for (let row = this.length - 1; row >= first; row--) {
      const stop = this.stopAt(row);
      const place = this.placeOf[row]!;
      removed.push({ ...visitOf(stop), untilMs: Stay.endOf(stop, Infinity) });
      this.byUser.pop(this.userOf[row]!);
      this.byPlace.pop(place);
      this.byCell.pop(this.#cellOfPlace[place]!);
      // Reading `previous` also settles it, so a run that still holds this stop never meets a row that was laid again.
      if (stop.previous) this.byOrigin.pop(stop.previous.place.index);
      else this.users.pop();
      if (this.#firstRowOfPlace[place] !== row) continue;
      for (const list of [this.placeIds, this.places, this.#cellOfPlace, this.#firstRowOfPlace]) list.pop();
    }
    this.length = this.#stops.length = first;
    return removed.reverse();
  }

  pack(): PackedVisits {
    return {
      users: [...this.users.all],
      places: this.places.map((place) => ({ place: place.id, ...detailsOf(place) })),
      atMs: this.atMs.slice(0, this.length),
      untilMs: this.untilMs.slice(0, this.length),
      offsetMin: this.offsetMin.slice(0, this.length),
      userOf: this.userOf.slice(0, this.length),
      placeOf: this.placeOf.slice(0, this.length),
    };
  }

  /** Fills an empty log, and takes the columns over. */
  unpack({ users, places, atMs, untilMs, offsetMin, userOf, placeOf }: PackedVisits): void {
    Object.assign(this, { atMs, untilMs, offsetMin, userOf, placeOf });
    for (const user of users) this.users.add(user);
    for (const entry of places) this.#addPlace(entry);
    this.#reserve(atMs.length);
    this.#index(atMs.length);
  }

  #addPlace(entry: PlaceEntry): number {
    const place = makePlace(entry, this.placeIds.add(entry.place));
    this.places.push(place);
    this.#cellOfPlace.push(this.cells.add(place.cell));
    return place.index;
  }

  #reserve(rows: number): void {
    this.atMs = withRoom(this.atMs, rows);
    this.untilMs = withRoom(this.untilMs, rows);
    this.offsetMin = withRoom(this.offsetMin, rows);
    this.userOf = withRoom(this.userOf, rows);
    this.placeOf = withRoom(this.placeOf, rows);
    this.ordinals = withRoom(this.ordinals, rows);
    this.#stops.length = rows;
  }

  #index(rows: number): void {
    const { byUser, byPlace, byOrigin, byCell, userOf, placeOf, ordinals } = this;
    byUser.reserve(rows, this.users.all.length);
    byPlace.reserve(rows, this.places.length);
    byOrigin.reserve(rows, this.places.length);
    byCell.reserve(rows, this.cells.all.length);
    for (let row = this.length; row < rows; row++) {
      const place = placeOf[row]!;
      if (place === this.#firstRowOfPlace.length) this.#firstRowOfPlace.push(row);
      byUser.push(userOf[row]!, row);
      byPlace.push(place, row);
      byCell.push(this.#cellOfPlace[place]!, row);
      if (this.untilMs[row]! > this.latestEndMs) this.latestEndMs = this.untilMs[row]!;
      const previous = byUser.before(row);
      ordinals[row] = previous === NO_ROW ? 0 : ordinals[previous]! + 1;
      if (previous !== NO_ROW) byOrigin.push(placeOf[previous]!, row);
    }
    this.length = rows;
  }
}
