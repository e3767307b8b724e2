import fc from "fast-check";
import { expect, test } from "vitest";
import { Numbering } from "../../src/collections/numbering.ts";
import { hashOf } from "../../src/collections/strings.ts";

test("names are numbered in order of first appearance", () => {
  const name = fc.oneof(fc.nat(300).map(String), fc.string({ unit: "grapheme", maxLength: 3 }));
  const property = fc.property(fc.array(name, { maxLength: 500, size: "max" }), (names) => {
    const [numbering, distinct] = [new Numbering(), [...new Set(names)]];
    expect(names.map((one) => numbering.of(one))).toEqual(names.map((one) => distinct.indexOf(one)));
    expect(numbering.all).toEqual(distinct);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each([
  ["declinate", "macallums"],
  ["costarring", "liquid"],
])("%s and %s have one hash and two numbers", (one, other) => {
  const numbering = new Numbering();
  expect(hashOf(one)).toBe(hashOf(other));
  expect([one, other, one, other].map((name) => numbering.of(name))).toEqual([0, 1, 0, 1]);
});
