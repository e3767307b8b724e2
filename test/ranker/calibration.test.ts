import { expect, test } from "vitest";
import { chooseTemperature } from "../../src/ranker/calibration.ts";

/** Questions whose first option is given 80%, and comes true `hits` times in `count`. */
const answered = (hits, count) =>
  Array.from({ length: count }, (_, at) => ({ scores: Float32Array.of(Math.log(4), 0), answer: Number(at >= hits) }));

// The likeliest temperature is ln 4 / ln(hits / misses).
test.each([
  ["right", 1600, 1],
  ["too sure", 1430, 1.5],
  ["too unsure", 1700, 0.8],
])("scores that are %s, with %i hits in 2,000, get the temperature %d", (_, hits, temperature) => {
  expect(chooseTemperature(answered(hits, 2000))).toBe(temperature);
});

test("a gain of under two standard errors is put down to chance, and the same rate on more cases is not", () => {
  // At 76% the likeliest is 1.2, which gains 1.5 standard errors on 1,000 cases and 3 on 4,000.
  expect(chooseTemperature(answered(760, 1000))).toBe(1);
  expect(chooseTemperature(answered(3040, 4000))).toBe(1.2);
});
