import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { race, usualBudget } from "../../src/eval/search/race.ts";
import { differenceOf } from "../../src/eval/search/standings.ts";

interface Made {
  accuracy: number;
  tokens?: number;
  steps?: number;
  /** Candidates with the same luck meet each case alike. */
  luck?: number;
}

/** A race of made-up candidates, which answer a fifth of the cases by their own luck and the rest alike. */
async function raceOf(made: Made[], { cases = 4000, seed = 1, caps = {} } = {}) {
  const draws = (stream: number) => Array.from({ length: cases }, seededRandom(seed * 1000 + stream));
  const [common, isOwn] = [draws(998), draws(999)];
  const outcomes = made.map(({ accuracy, tokens = 0, steps = 5, luck }, candidate) =>
    draws(luck ?? candidate).map((own, index) => {
      const rank = (isOwn[index]! < 0.2 ? own : common[index]!) < accuracy ? 1 : 3;
      return { rank, tokens, steps, elapsedMs: null, answer: String(rank) };
    }),
  );
  const asked: { candidates: number[]; cases: number[] }[] = [];
  const result = await race({
    ...{ candidates: made.length, budget: usualBudget(made.length, cases), seed, metric: "acc1", caps, prices: {} },
    clusters: common.map((_, index) => `user ${index % 200}`),
    async score(candidates, cases) {
      asked.push({ candidates, cases });
      return candidates.map((candidate) => cases.map((index) => outcomes[candidate]![index]!));
    },
  });
  const won = result.finalists.find(({ candidate }) => candidate === result.winner);
  return { ...result, asked, claimsGain: won !== undefined && differenceOf(won, result.finalists[0]!).low! > 0 };
}

const alike = (count: number, made: Made) => Array.from({ length: count }, () => made);

test("it keeps to its budget, counts every pair, and holds out cases that no round met", async () => {
  const field = fc.array(fc.integer({ min: 10, max: 60 }), { minLength: 1, maxLength: 80 });
  await fc.assert(
    fc.asyncProperty(field, fc.integer({ min: 120, max: 600 }), async (percents, cases) => {
      const made = percents.map((percent) => ({ accuracy: percent / 100 }));
      const { asked, predictions } = await raceOf(made, { cases });
      const pairs = asked.flatMap(({ candidates, cases }) =>
        candidates.flatMap((one) => cases.map((at) => `${one} ${at}`)),
      );
      expect(predictions).toBe(new Set(pairs).size);
      expect(predictions).toBeLessThanOrEqual((Math.max(45, made.length) * cases) / 15);
      const raced = new Set(asked.slice(0, -2).flatMap(({ cases }) => cases));
      expect(asked.at(-2)!.cases.filter((index) => raced.has(index))).toEqual([]);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test.each([1, 2, 3, 4, 5])("it finds the one better candidate among 64, with seed %i", async (seed) => {
  const made = alike(64, { accuracy: 0.35 }).with(41, { accuracy: 0.45 });
  expect(await raceOf(made, { seed })).toMatchObject({ winner: 41, claimsGain: true });
});

test("identical candidates end the race in one round, and the starting point stays", async () => {
  const result = await raceOf(alike(40, { accuracy: 0.4, luck: 0 }), { cases: 10_000 });
  expect(result).toMatchObject({ winner: 0, claimsGain: false });
  expect(result.standings.every(({ gains }) => gains.length < 200)).toBe(true);
});

test("among candidates that differ only by luck, a gain is seldom claimed", async () => {
  let claims = 0;
  for (let seed = 1; seed <= 40; seed++) {
    claims += Number((await raceOf(alike(16, { accuracy: 0.4 }), { cases: 1000, seed })).claimsGain);
  }
  expect(claims).toBeLessThanOrEqual(3);
});

test("among ties the cheaper wins, and then the one with fewer steps", async () => {
  const tied = (costs: [tokens: number, steps: number][]) =>
    raceOf(costs.map(([tokens, steps]) => ({ accuracy: 0.4, luck: 0, tokens, steps })));
  // biome-ignore format: a table
  expect(await tied([[900, 5], [900, 1], [300, 5], [300, 4]])).toMatchObject({ winner: 3, claimsGain: false });
});

test("a cap rules out the dearer, the starting point too", async () => {
  const made = [0.5, 0.6, 0.45, 0.3].map((accuracy, at) => ({ accuracy, tokens: [800, 900, 400, 100][at] }));
  expect((await raceOf(made, { caps: { tokens: 400 } })).winner).toBe(2);
  expect((await raceOf(made, { caps: { tokens: 99 } })).winner).toBeUndefined();
});

test("too few cases are refused", async () => {
  await expect(raceOf(alike(40, { accuracy: 0.4 }), { cases: 10 })).rejects.toThrow(/too few.*--predictions/);
});
