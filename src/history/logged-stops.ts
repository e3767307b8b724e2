import { LRUCache } from "lru-cache";
import { getOrCreate } from "../collections/tally.ts";
import { DAY_MS, HOUR_MS, localDay, MINUTE_MS } from "../domain/time.ts";
import type { Place, Stop } from "../domain/view.ts";
import { NumberedPlace, Stay } from "./stops.ts";
import type { VisitLog } from "./visit-log.ts";

/** Derived values kept of each kind. They are counted by size, since with `max` the cache reserves all its room at once. */
export const DERIVED_KEPT = 50_000;
const newDerived = () => new LRUCache<Stop, object>({ maxSize: DERIVED_KEPT, sizeCalculation: () => 1 });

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
  readonly #stops: LoggedStops;
  /** Its row, until it is asked for. */
  #previous: Stop | number | undefined;

  constructor(stops: LoggedStops, row: number) {
    const { rows, users, byUser } = stops.log;
    const atMs = rows.atMs(row);
    super(atMs, rows.untilMs(row));
    const user = rows.user(row);
    const own = byUser.of(user);
    this.user = users.nameOf(user);
    this.place = stops.place(rows.place(row));
    this.offsetMin = rows.offsetMin(row);
    this.day = localDay({ atMs, offsetMin: this.offsetMin }) | 0;
    this.#clockMs = (atMs + this.offsetMin * MINUTE_MS - this.day * DAY_MS) | 0;
    this.ordinal = own.positionOf(row);
    this.#stops = stops;
    this.#previous = own.find(this.ordinal - 1);
  }

  get atMs(): number {
    return this.day * DAY_MS + this.#clockMs - this.offsetMin * MINUTE_MS;
  }

  get hour(): number {
    return this.#clockMs / HOUR_MS;
  }

  get previous(): Stop | undefined {
    if (typeof this.#previous === "number") this.#previous = this.#stops.stop(this.#previous);
    return this.#previous;
  }
}

const BLOCK_BITS = 6;

/** Objects by number, with room only near the numbers in use. */
class Sparse<Value> {
  readonly #blocks: ((Value | undefined)[] | undefined)[];

  constructor(length: number) {
    this.#blocks = new Array((length >>> BLOCK_BITS) + 1);
  }

  get(number: number): Value | undefined {
    return this.#blocks[number >>> BLOCK_BITS]?.[number & (2 ** BLOCK_BITS - 1)];
  }

  set<Given extends Value | undefined>(number: number, value: Given): Given {
    this.#blocks[number >>> BLOCK_BITS] ??= new Array(2 ** BLOCK_BITS);
    this.#blocks[number >>> BLOCK_BITS]![number & (2 ** BLOCK_BITS - 1)] = value;
    return value;
  }
}

/** The objects that agents have asked for. Each is made once, so that they can be compared and used as keys. */
export class LoggedStops {
  readonly log: VisitLog;
  /** How many stops and places have been made. */
  made = 0;
  readonly #stops: Sparse<Stop>;
  readonly #places: Sparse<Place>;
  readonly #derived = new WeakMap<object, LRUCache<Stop, object>>();
  readonly #lasting = new Set<object>();

  constructor(log: VisitLog) {
    this.log = log;
    this.#stops = new Sparse(log.rows.length);
    this.#places = new Sparse(log.places.count);
  }

  stop(row: number): Stop {
    return this.#stops.get(row) ?? this.#makeStop(row);
  }

  place(number: number): Place {
    return this.#places.get(number) ?? this.#makePlace(number);
  }

  derived(kind: object, isLasting = false): LRUCache<Stop, object> {
    if (isLasting) this.#lasting.add(kind);
    return getOrCreate(this.#derived, kind, newDerived);
  }

  /** One that has made no objects, and has this one's lasting values. */
  emptied(): LoggedStops {
    const { byUser, users } = this.log;
    const next = new LoggedStops(this.log);
    for (const kind of this.#lasting) {
      for (const [stop, value] of this.derived(kind)) {
        const row = byUser.of(users.find(stop.user)).find(stop.ordinal);
        if (row !== undefined && this.#stops.get(row) === stop) next.derived(kind, true).set(next.stop(row), value);
      }
    }
    return next;
  }

  /** Drops the stops from a position in time order on, and the places that begin with one, as their past will change. */
  dropFrom(position: number): void {
    const { everyone, placeFirsts, rows } = this.log;
    if (position >= everyone.length) return;
    for (let at = position; at < everyone.length; at++) this.#stops.set(everyone.at(at), undefined);
    for (let at = placeFirsts.positionOf(everyone.at(position)); at < placeFirsts.length; at++) {
      this.#places.set(rows.place(placeFirsts.at(at)), undefined);
    }
  }

  #makeStop(row: number): Stop {
    this.made++;
    return this.#stops.set(row, new LoggedStop(this, row));
  }

  #makePlace(number: number): Place {
    const { log } = this;
    const index = log.orderOf(number);
    // A run that was under way when the place's last visit was removed can still ask for it.
    if (index === Infinity) return new NumberedPlace(log.entryOf(number), log.placeFirsts.length);
    this.made++;
    return this.#places.set(number, new NumberedPlace(log.entryOf(number), index, log, number));
  }
}
