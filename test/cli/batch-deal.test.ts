import fc from "fast-check";
import { expect, test } from "vitest";
import { dealByRegion, dealInTurn } from "../../src/cli/batch-deal.ts";
import { History } from "../../src/history/history.ts";
import { visit } from "../store/samples.ts";
import { logArbitrary } from "../support/logs.ts";

const LONGITUDES = { a: 0, b: 40, c: 0, d: 80 };
const asked = fc.array(fc.record({ user: fc.constantFrom("a", "b", "c", "d", "nobody", 7) }), { minLength: 1 });

test("a deal gives out each query once, evenly, and the first hand is the longest", () => {
  const property = fc.property(logArbitrary(0, 30), asked, fc.integer({ min: 1, max: 5 }), (log, queries, count) => {
    const apart = log.map((visit) => ({ ...visit, place: visit.user, lon: LONGITUDES[visit.user] }));
    const view = new History().add([...new Map(apart.map((visit) => [visit.user, visit])).values()]).before(Infinity);
    const byRegion = dealByRegion(queries, count, view);
    for (const hands of [dealInTurn(queries, count), byRegion]) {
      const inOrder = hands.flat().sort((one, other) => one.at - other.at);
      expect(inOrder.map(({ query, at }) => [at, query])).toEqual([...queries.entries()]);
      for (const { length } of hands) expect([0, 1]).toContain(hands[0].length - length);
    }
    const regions = byRegion.flat().map(({ region }) => region);
    expect(regions.filter((region, at) => region !== regions[at - 1])).toEqual([...new Set(regions)]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a city is one region, also across the prime meridian", () => {
  const longitudes = { west: -0.1, east: 0.1, far: 2, nowhere: null };
  const visits = Object.entries(longitudes).map(([user, lon]) => visit(user, user, 1e12, { lat: lon && 51.5, lon }));
  const queries = Object.keys(longitudes).map((user) => ({ user }));
  const [hand] = dealByRegion(queries, 1, new History().add(visits).before(Infinity));
  const { west, east, far, nowhere } = Object.fromEntries(hand.map(({ query, region }) => [query.user, region]));
  expect([west === east, new Set([west, far, nowhere]).size]).toEqual([true, 3]);
});
