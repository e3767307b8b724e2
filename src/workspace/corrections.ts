import {
  type ImportRecord,
  type Merged,
  type PlaceCorrection,
  placeCorrectionSchema,
  type Removed,
  type Undone,
  type VisitKey,
  visitKeySchema,
} from "../domain/corrections.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import { isNoFix } from "../domain/geo.ts";
import { DAY_MS, formatLocal, MINUTE_MS, readTime } from "../domain/time.ts";
import { detailsOf, type Place, type Stop, type View } from "../domain/view.ts";
import { idSchema, type PlaceEntry } from "../domain/visit.ts";
import { placeTime } from "../history/clocks.ts";
import { overlaid } from "../store/places.ts";
import type { Store } from "../store/store.ts";

type WholeHistory = () => Promise<View>;

export class Imports {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Oldest first. */
  list(): Promise<ImportRecord[]> {
    return this.#store.imports();
  }

  /**
   * Takes an import back, and restores what it replaced.
   *
   * @example
   * const { id } = await whither.import(["visits.csv"]);
   * await whither.imports.undo(id);
   */
  undo(id: string): Promise<Undone> {
    return this.#store.undoImport(String(id));
  }
}

/** The user's visits that began at an instant, and the ones just before and after. */
function visitsAround(view: View, user: string, atMs: number): { exactly: Stop[]; beside: Stop[] } {
  const [earlier, upTo] = [view.before(atMs).visitsBy(user), view.before(atMs + 1).visitsBy(user)];
  const beside = [earlier.at(-1), view.visitsBy(user).at(upTo.length)].filter((stop) => stop !== undefined);
  return { exactly: upTo.last(upTo.length - earlier.length), beside };
}

/** The user's visits that began when their own clock showed this. */
function visitsReading(view: View, user: string, wallMs: number): Stop[] {
  const [earlier, upTo] = [view.before(wallMs - DAY_MS).visitsBy(user), view.before(wallMs + DAY_MS).visitsBy(user)];
  return upTo.last(upTo.length - earlier.length).filter((stop) => stop.atMs + stop.offsetMin * MINUTE_MS === wallMs);
}

const listed = (stops: Stop[]) => stops.map((stop) => `"${stop.place.id}" at ${formatLocal(stop)}`).join(", ");

export class Visits {
  readonly #store: Store;
  readonly #history: WholeHistory;

  constructor(store: Store, history: WholeHistory) {
    this.#store = store;
    this.#history = history;
  }

  /**
   * Removes one visit, with the lessons learned from it and any place that only it made.
   *
   * @example
   * await whither.visits.remove({ user: "349", at: "2012-12-21T08:30" });
   */
  async remove(key: VisitKey): Promise<Removed> {
    const { user, at, place } = parseInput(visitKeySchema, key, "The visit");
    const view = await this.#history();
    const time = readTime(at)!;
    const there = place ? view.place(place) : undefined;
    const isThere = (stop: Stop) => !place || stop.place === there;
    const { exactly, beside } = visitsAround(view, user, placeTime(time, user, view).atMs);
    // The first visit in another zone is not on the clock of the one before it.
    const found = (time.offset === null ? visitsReading(view, user, time.wallMs) : exactly).filter(isThere);
    if (found.length > 1) {
      const cause = `"${user}" has ${found.length} visits at that time: ${listed(found)}.`;
      throw new WhitherError("invalid-input", cause, "Say which, by its place or by the time with its offset.");
    }
    const stop = found[0] ?? exactly.find(isThere);
    const removed = stop && (await this.#store.removeVisit({ user, place: stop.place.id, atMs: stop.atMs }));
    if (removed?.visits) return removed;
    const nearest = [...exactly, ...beside];
    throw new WhitherError(
      "not-found",
      `"${user}" has no visit ${place ? `to "${place}" ` : ""}at ${at}.`,
      nearest.length > 0 ? `The nearest are ${listed(nearest)}.` : "They have none at all: check the id.",
    );
  }
}

export class Places {
  readonly #store: Store;
  readonly #history: WholeHistory;

  constructor(store: Store, history: WholeHistory) {
    this.#store = store;
    this.#history = history;
  }

  /**
   * Corrects a place, for all its visits and for later imports.
   *
   * @example
   * await whither.places.set("stay@52.52001,13.40495", { name: "Gym", category: "Gym" });
   */
  async set(id: string, correction: PlaceCorrection): Promise<PlaceEntry> {
    const given = parseInput(placeCorrectionSchema, correction, "The correction");
    if (isNoFix(given)) throw new WhitherError("invalid-input", "0, 0 stands for no position.", "Give the real one.");
    const { lat = null, lon = null, category = null, name = null } = given;
    const place = await this.#find(id);
    const details = { lat, lon, category, name };
    await this.#store.correctPlace(place.id, details);
    return { place: place.id, ...overlaid(detailsOf(place), details) };
  }

  /** Makes one place part of another, which keeps its name. Later visits to the first go to the second. */
  async merge(fromId: string, intoId: string): Promise<Merged> {
    const [from, into] = [(await this.#find(fromId)).id, (await this.#find(intoId)).id];
    if (from === into) {
      throw new WhitherError("invalid-input", `"${fromId}" and "${intoId}" are one place already.`, "Name two places.");
    }
    return { from, into, visits: await this.#store.mergePlaces(from, into) };
  }

  async #find(id: string): Promise<Place> {
    const place = (await this.#history()).place(parseInput(idSchema, id, "The place's id"));
    if (place) return place;
    throw new WhitherError(
      "not-found",
      `No visit has the place "${id}".`,
      "Give its id, as `whither places` lists it.",
    );
  }
}
