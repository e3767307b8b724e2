import fc from "fast-check";
import { expect, test } from "vitest";
import { dealByRegion, dealInTurn } from "../../src/cli/batch-deal.ts";
import { History } from "../../src/history/history.ts";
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
