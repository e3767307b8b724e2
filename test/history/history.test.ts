import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { chordKm, positionOf } from "../../src/domain/geo.ts";
import { HOUR_MS } from "../../src/domain/time.ts";
import { DERIVED_KEPT } from "../../src/history/as-of-view.ts";
import { History } from "../../src/history/history.ts";
import { withRecent } from "../../src/history/with-recent.ts";
import { logArbitrary, START_MS } from "../support/logs.ts";

const read = (trail) =>
  trail.last(Infinity).map((stop) => [stop.user, stop.place.id, stop.atMs, stop.previous?.place.id]);
const everythingIn = (view) => ({
  visits: read(view.visits()),
  users: view.users().map((user) => [user, read(view.visitsBy(user))]),
  places: view
    .places()
    .map((place) => [
      place,
      read(view.visitsTo(place)),
      read(view.visitsAfter(place)),
      read(view.visitsInCell(place.cell)),
      view.nearest(place, 4).map(({ id }) => id),
    ]),
});
const visit = (place, hour, more = {}) => ({
  ...{ user: "a", place, atMs: START_MS + hour * HOUR_MS, offsetMin: 0, trip: null },
  ...{ lat: null, lon: null, category: null, name: null, ...more },
});

test("a view of the past equals a history that ends there", () => {
  const property = fc.property(logArbitrary(0, 30), fc.nat(31), (log, hour) => {
    const cutoffMs = START_MS + hour * HOUR_MS;
    const ended = new History().add(log.filter(({ atMs }) => atMs < cutoffMs));
    expect(everythingIn(new History().add(log).before(cutoffMs))).toEqual(everythingIn(ended.before(Infinity)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("visits added one by one, in any order, give the history of one import", () => {
  const property = fc.property(logArbitrary(0, 30), (log) => {
    const history = new History();
    for (const row of log) history.add([row]);
    expect(everythingIn(history.before(Infinity))).toEqual(everythingIn(new History().add(log).before(Infinity)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("the tree finds what a scan finds, with ties to the older place, at any time", () => {
  const random = seededRandom(1);
  const spot = () => ({ lat: 40 + Math.floor(random() * 12) / 100, lon: Math.floor(random() * 12) / 100 });
  const history = new History().add(Array.from({ length: 900 }, (_, at) => visit(`p${at}`, at, spot())));
  for (const hour of [900, 500, 30, 3]) {
    const view = history.before(START_MS + hour * HOUR_MS);
    const from = spot();
    const scanned = view.places().sort((a, b) => chordKm(positionOf(from), a) - chordKm(positionOf(from), b));
    expect(view.nearest(from, 15)).toEqual(scanned.slice(0, 15));
  }
});

test("a place keeps its earliest visit's details, and a table only fills the gaps", () => {
  const table = [{ place: "p", lat: 1, lon: 1, category: "Listed", name: "Listed name" }];
  const history = new History(table).add([visit("p", 2, { lat: 3, lon: 3, category: "Later", name: "Later name" })]);
  history.add([visit("p", 1, { lat: 2, lon: 2, category: "First" })]);
  expect(history.before(Infinity).place("p")).toMatchObject({ lat: 2, category: "First", name: "Listed name" });
  expect(history.before(START_MS + HOUR_MS).place("p")).toBeUndefined();
});

test("a view cannot be widened", () => {
  const view = new History().add([visit("p", 1), visit("q", 2)]).before(START_MS + 2 * HOUR_MS);
  expect([view.before(Infinity).visits().length, view.visits().at(1)]).toEqual([1, undefined]);
});

test("inline visits join the user's trail in time order, once each", () => {
  const stored = new History().add([visit("p", 1), visit("q", 3)]).before(Infinity);
  const view = withRecent(stored, "a", [visit("new", 4), visit("q", 3), visit("p", 2)]);
  expect(
    view
      .visitsBy("a")
      .last(9)
      .map(({ place }) => place.id),
  ).toEqual(["p", "p", "q", "new"]);
  expect([view.place("new").id, stored.place("new")]).toEqual(["new", undefined]);
});

test("a packed history opens as the same history, and goes on the same", () => {
  const property = fc.property(logArbitrary(0, 30), fc.nat(40), (log, count) => {
    const reopened = new History([], new History().add(log.slice(0, count)).pack()).add(log.slice(count));
    expect(everythingIn(reopened.before(Infinity))).toEqual(everythingIn(new History().add(log).before(Infinity)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a visit that is held while earlier ones arrive keeps its own past", () => {
  const history = new History().add([visit("p", 2), visit("q", 3), visit("r", 4)]);
  const held = history.before(Infinity).visits().at(-1);
  history.add([visit("x", 0, { user: "b" }), visit("y", 1, { user: "b" })]);
  expect([held.previous.place.id, held.previous.previous.place.id]).toEqual(["q", "p"]);
});

test("derived values are shared, and the least used ones make room for new ones", () => {
  const visits = Array.from({ length: DERIVED_KEPT + 1 }, (_, hour) => visit("home", hour));
  const view = new History().add(visits).before(Infinity);
  const summarise = ({ ordinal }) => ({ ordinal });
  const stops = view.visits().last(Infinity);
  const values = stops.map((stop) => view.derive(stop, summarise));
  expect(view.derive(stops[1], summarise)).toBe(values[1]);
  expect(view.derive(stops[0], summarise)).not.toBe(values[0]);
  expect(view.derive(stops[0], summarise)).toEqual({ ordinal: 0 });
});
