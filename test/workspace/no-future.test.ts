import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { formatInstant, HOUR_MS } from "../../src/domain/time.ts";
import { History } from "../../src/history/history.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { logArbitrary, START_MS } from "../support/logs.ts";

const CUTOFF_HOUR = 100;
const CUTOFF_MS = START_MS + CUTOFF_HOUR * HOUR_MS;

/** Imports a log, learns from the last visits on each side of the cutoff, and asks about the cutoff. */
async function answer(past, future, query) {
  const whither = await Whither.open({ workspace: ":memory:" });
  await whither.store.addVisits([[...future, ...past]]);
  for (const { user, place, atMs } of [...future.slice(-2), ...past.slice(-3)]) {
    await whither.observe({ user, place, at: formatInstant(atMs), note: place.length > 2 ? "the usual" : null });
  }
  const { id: _, ...prediction } = await whither.preview({ top: 30, ...query });
  await whither.close();
  return prediction;
}

const futures = logArbitrary(CUTOFF_HOUR, CUTOFF_HOUR + 30, 5);
const queries = fc.oneof(
  fc.record({
    user: fc.constantFrom("a", "b", "stranger"),
    at: fc.constant(formatInstant(CUTOFF_MS)),
    new: fc.boolean(),
    note: fc.constantFrom(null, "gym", "the usual"),
  }),
  fc.record({ user: fc.constantFrom("a", "b"), asOf: fc.constant(formatInstant(CUTOFF_MS)) }),
);
const noFuture = fc.asyncProperty(
  logArbitrary(0, CUTOFF_HOUR - 1, 20),
  futures,
  futures,
  queries,
  async (past, one, other, query) => {
    const deleted = await answer(past, [], query);
    expect(deleted.places.length + Number(query.new ?? false)).toBeGreaterThan(0);
    expect(await answer(past, one, query)).toEqual(deleted);
    expect(await answer(past, other, query)).toEqual(deleted);
  },
);
const RUNS = { seed: 1, numRuns: 15, endOnFailure: true };

afterEach(() => vi.restoreAllMocks());

test("changing or deleting everything from the query's time on changes nothing", () => fc.assert(noFuture, RUNS));

test("that property fails when the bound is loosened by one visit", async () => {
  const before = History.prototype.before;
  vi.spyOn(History.prototype, "before").mockImplementation(function (cutoffMs) {
    const next = before.call(this, Infinity).visits().at(before.call(this, cutoffMs).visits().length);
    return before.call(this, next ? next.atMs + 1 : cutoffMs);
  });
  const { failed, errorInstance } = await fc.check(noFuture, RUNS);
  expect([failed, errorInstance.message]).toEqual([true, expect.stringContaining("to deeply equal")]);
});

test("a fit on later visits leaves an earlier query as it was, and the answer says so", async () => {
  const whither = await Whither.open({ workspace: ":memory:" });
  await whither.store.addVisits(generateCity({ residents: 5, days: 10 }));
  const query = { user: "resident-1", at: "2024-01-10T19:00" };
  const before = await whither.preview(query);
  expect((await whither.fit()).lessons).toBeGreaterThan(0);
  const after = await whither.preview(query);
  expect([after.places, after.lessons]).toEqual([before.places, []]);
  expect(after.notices).toEqual([expect.stringContaining("shipped weights")]);
  expect((await whither.preview({ ...query, at: "2024-01-11T19:00" })).lessons).not.toEqual([]);
});
