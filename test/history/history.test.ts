import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { chordKm, positionOf } from "../../src/domain/geo.ts";
import { HOUR_MS } from "../../src/domain/time.ts";
import { History, MOST_OBJECTS } from "../../src/history/history.ts";
import { buildIndex, inMemory } from "../../src/history/index/build.ts";
import { DERIVED_KEPT } from "../../src/history/logged-stops.ts";
import { resolveQuery } from "../../src/history/resolve.ts";
import { withRecent } from "../../src/history/with-recent.ts";
import { logArbitrary, START_MS } from "../support/logs.ts";

const everythingIn = (view) => {
  const read = (trail) =>
    trail
      .last(Infinity)
      .map((stop) => [
        stop.user,
        stop.place.id,
        stop.place.index,
        stop.atMs,
        stop.offsetMin,
        stop.ordinal,
        view.endOf(stop),
        stop.previous?.place.id,
      ]);
  return {
    visits: read(view.visits()),
    outlines: Array.from({ length: view.visits().length + 1 }, (_, at) => view.outlineAt(at, 3)),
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
  };
};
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

test("an outline says what its stop says", () => {
  const property = fc.property(logArbitrary(0, 30), fc.nat(4), (log, depth) => {
    const view = new History().add(log).before(Infinity);
    for (const [at, stop] of view.visits().last(Infinity).entries()) {
      const earlier = view
        .visitsBy(stop.user)
        .last(Infinity)
        .slice(Math.max(0, stop.ordinal - depth), stop.ordinal);
      expect(view.outlineAt(at, depth)).toEqual({
        atMs: stop.atMs,
        offsetMin: stop.offsetMin,
        category: stop.place.category,
        previous: stop.previous && { atMs: stop.previous.atMs, category: stop.previous.place.category },
        isReturn: earlier.some(({ place }) => place === stop.place),
      });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("moving on lets go of the stops, and keeps only the lasting values", () => {
  const history = new History().add(Array.from({ length: MOST_OBJECTS.unused + 1 }, (_, hour) => visit("home", hour)));
  const [passing, lasting] = [() => ({}), () => ({})];
  function read() {
    const view = history.before(Infinity);
    const stop = view.visits().last(Infinity).at(-1);
    return [stop, view.derive(stop, passing), view.derive(stop, lasting, { lasting: true })];
  }
  const before = read();
  history.moveOn();
  expect(read().map((value, at) => value === before[at])).toEqual([false, false, true]);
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

test("any additions, removals and ends, laid over an index or built into a new one, give the history of one import", () => {
  const property = fc.property(
    logArbitrary(0, 30, 10),
    fc.array(fc.nat(), { minLength: 30, maxLength: 30 }),
    (log, picks) => {
      let held = log.filter((_, at) => at % 2 === 0);
      const history = new History().add(held);
      for (const [step, pick] of picks.entries()) {
        const picked = log[pick % log.length];
        const known = held.find(
          ({ user, place, atMs }) => user === picked.user && place === picked.place && atMs === picked.atMs,
        );
        if (!known) {
          held.push(picked);
          history.add([picked]);
        } else if (step % 3 === 0) {
          held = held.with(held.indexOf(known), { ...known, untilMs: known.atMs + step * HOUR_MS });
          history.setEnd(known, known.atMs + step * HOUR_MS);
        } else {
          held = held.filter((other) => other !== known);
          history.remove(known);
          const [first] = held.filter(({ place }) => place === known.place).sort((a, b) => a.atMs - b.atMs);
          if (first) history.describe(first);
        }
        // Reading makes objects, which the next edit must outdate.
        if (step % 5 === 0) everythingIn(history.before(Infinity));
      }
      const [whole, columns] = [new History().add(held), history.log.columns()];
      const rebuilt = new History([], inMemory(buildIndex(columns, columns.inTimeOrder(), (entry) => entry)));
      for (const cutoffMs of [Infinity, START_MS + 15 * HOUR_MS]) {
        for (const one of [history, rebuilt])
          expect(everythingIn(one.before(cutoffMs))).toEqual(everythingIn(whole.before(cutoffMs)));
      }
      expect([new Map(rebuilt.log.counts.categories), rebuilt.log.counts.located]).toEqual([
        new Map(whole.log.counts.categories),
        held.length,
      ]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: Number(process.env.WHITHER_RUNS ?? 40) });
});

test("an end is known from that instant on, and a stop never tells it", () => {
  const untilMs = START_MS + 900 * HOUR_MS + 1;
  const stays = [visit("p", 1, { untilMs }), visit("q", 2)];
  const history = new History().add(stays);
  const endsAt = (view) =>
    view
      .visitsBy("a")
      .last(2)
      .map((stop) => view.endOf(stop));
  for (const whole of [history.before(Infinity), withRecent(new History().before(Infinity), "a", stays)]) {
    expect([untilMs - 1, untilMs].map((cutoffMs) => endsAt(whole.before(cutoffMs)))).toEqual([
      [null, null],
      [untilMs, null],
    ]);
    const last = whole.visitsBy("a").at(-1);
    expect(whole.derive(last, (stop, earlier) => [earlier.endOf(stop.previous)])).toEqual([null]);
    expect(inspect(last.previous, { showHidden: true, getters: true })).not.toMatch(/until|length/i);
  }
  const asked = (query) => resolveQuery({ user: "a", ...query }, history);
  expect(asked({}).cutoffMs).toBe(untilMs);
  const recent = [{ place: "q", at: "2024-03-04T02:00Z", until: "2024-03-04T04:00Z" }];
  const inline = ["03:59", "04:00"].map((time) => asked({ recent, at: `2024-03-04T${time}Z` }).recent);
  expect(inline.map((given) => endsAt(withRecent(history.before(untilMs), "a", given))[1])).toEqual([
    null,
    START_MS + 4 * HOUR_MS,
  ]);
  expect(() => asked({ recent: [{ ...recent[0], until: "2024-03-04T01:00Z" }] })).toThrow("before it starts");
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
