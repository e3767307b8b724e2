import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { clusteredMean } from "../../src/eval/intervals.ts";
import { summarise } from "../../src/eval/metrics.ts";
import { LAYOUTS } from "../../src/eval/tables.ts";
import { caseLine } from "./city.ts";

test("figures match sums done by hand, and a failed case counts as a miss", () => {
  const first = (probability: number) => [{ id: "p", probability }];
  const summary = summarise([
    caseLine({ rank: 1, places: first(0.9) }),
    caseLine({ rank: 3, places: first(0.9), errorKm: 2 }),
    caseLine({ rank: 7, places: first(0.2), errorKm: 4, categoryHit: false, revisit: false }),
    caseLine({ places: first(0.2), errorKm: 6, categoryHit: null, inPool: false }),
    caseLine({ error: "broke", errorKm: null, categoryHit: false, inPool: false, poolSize: 0 }),
  ]);
  expect(summary).toMatchObject({
    ...{ n: 5, acc1: 0.2, acc5: 0.4, acc10: 0.6, ndcg5: 0.3, ndcg10: 0.3667, mrr20: 0.2952 },
    ...{ categoryAcc1: 0.5, errorKm: { median: 2, mean: 3 }, poolRecall: 0.6, coverageEfficiency: 0.075, failed: 1 },
    calibration: { ece: 0.24 },
    groups: { "first-visit": { n: 1, acc10: 1 }, sparse: { n: 0, acc1: null } },
    misses: { "model-failure": 1, "not-in-pool": 1, "wrong-category": 1, misranked: 1 },
  });
});

test("pool recall is unknown when a selector does not list its pool", () => {
  expect(summarise([caseLine({ inPool: null }), caseLine({})]).poolRecall).toBeNull();
});

test("a few clusters get Student's wider interval", () => {
  // The standard error is .7071, and t at four degrees is 2.7764.
  expect(clusteredMean([1, 2, 3, 4, 5], [..."abcde"])).toEqual({ value: 3, low: 1.0368, high: 4.9632 });
});

test("intervals cover the truth 95% of the time when users differ, where unclustered ones do not", () => {
  const random = seededRandom(1);
  const users = Array.from({ length: 600 }, (_, at) => `u${at % 30}`);
  const covered = { clustered: 0, plain: 0 };
  for (let trial = 0; trial < 500; trial++) {
    const chances = Array.from({ length: 30 }, random);
    const hits = users.map((_, at) => Number(random() < chances[at % 30]!));
    for (const [kind, clusters] of [
      ["clustered", users],
      ["plain", hits.map((_, at) => `${at}`)],
    ] as const) {
      const { low, high } = clusteredMean(hits, clusters);
      covered[kind] += Number(low! <= 0.5 && 0.5 <= high!) / 500;
    }
  }
  expect(Math.abs(covered.clustered - 0.95)).toBeLessThan(0.025);
  expect(covered.plain).toBeLessThan(0.7);
});

test("names stay text in every layout", () => {
  const table = (name: string) => ({ header: ["Run", "Gain"], rows: [[name, "-0.5"]], textColumns: 1 });
  expect(LAYOUTS.csv(table("=SUM(A1)"))).toBe(`Run,Gain\n"'=SUM(A1)",-0.5`);
  expect(LAYOUTS.csv(table("-1+cmd\nx"))).toContain(`"'-1+cmd\nx"`);
  expect(LAYOUTS.latex(table("[a]\\input{x}_50% & $y"))).toContain(
    "{[}a]\\textbackslash{}input\\{x\\}\\_50\\% \\& \\$y & -0.5",
  );
  expect(LAYOUTS.markdown(table("a|b\n<i>[c](d)"))).toContain("| a\\|b \\<i\\>[c\\](d) | -0.5 |");
});
