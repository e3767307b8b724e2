import fc from "fast-check";
import { expect, test } from "vitest";
import { COUNTED } from "../../src/workspace/listings/listing.ts";
import { findPlaces } from "../../src/workspace/listings/places.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { openCity } from "../server/harness.ts";
import { visit } from "../store/samples.ts";
import { logArbitrary } from "../support/logs.ts";

const queries = fc.record(
  {
    search: fc.constantFrom("", "P1", "caf", "ffice", "p12", "nowhere"),
    offset: fc.nat(5),
    limit: fc.integer({ min: 1, max: 30 }),
    south: fc.constant(51.52),
    user: fc.constant("a"),
  },
  { requiredKeys: ["search", "offset", "limit"] },
);

test("a page is what a plain scan gives, whatever has been added or forgotten since the last", async () => {
  const holds = async (logs, query) => {
    const whither = await Whither.open({ workspace: ":memory:" });
    for (const [round, log] of logs.entries()) {
      await whither.store.addVisits([log]);
      if (round === 2) await whither.forget("b");
      const view = (await whither.scenes.current()).history.before(Infinity);
      const countsOf = (place) => {
        const stops = view.visitsTo(place).last(Infinity);
        return [stops.filter(({ user }) => user === query.user).length, stops.length];
      };
      const expected = view
        .places()
        .filter(({ id, category }) => `${id} ${category}`.toLowerCase().includes(query.search.toLowerCase()))
        .filter(({ lat }) => lat >= (query.south ?? -90))
        .map(countsOf)
        .sort((first, second) => second[0] - first[0] || second[1] - first[1]);
      const { total, places } = await findPlaces(whither, query);
      const counts = places.map(({ userVisits = 0, visits }) => [userVisits, visits]);
      expect([total, counts]).toEqual([expected.length, expected.slice(query.offset, query.offset + query.limit)]);
      expect(new Set(places.map(({ id }) => id)).size).toBe(places.length);
    }
    await whither.close();
  };
  const logs = fc.array(logArbitrary(0, 200), { minLength: 3, maxLength: 3 });
  await fc.assert(fc.asyncProperty(logs, queries, holds), { seed: 1, numRuns: 40 });
});

test("a search finds its few among many, and stops counting when they are very many", async () => {
  const whither = await openCity();
  await whither.store.addVisits([Array.from({ length: 10_500 }, (_, at) => visit("x", `stall-${at}`, 1.7e12 + at))]);
  const totalOf = async (search, offset = 0) => (await findPlaces(whither, { search, offset, limit: 10 })).total;
  expect([await totalOf("stall-1049"), await totalOf("stall")]).toEqual([11, expect.closeTo(COUNTED.ids, -3)]);
  expect(await totalOf("stall", 10_490)).toBe(10_500);
});
