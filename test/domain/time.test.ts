import fc from "fast-check";
import { expect, test } from "vitest";
import { best } from "../../src/collections/sorted.ts";
import { formatClock, formatInstant, readTime } from "../../src/domain/time.ts";
import { momentOf, namedZone } from "../../src/domain/zones.ts";

const newYork = namedZone("America/New_York");
const place = (text) => momentOf(readTime(text), newYork);

test.each([
  ["2012-12-21T08:29:31", "2012-12-21T13:29:31Z", "Friday 08:29"],
  ["2012-07-04 08:30", "2012-07-04T12:30:00Z", "Wednesday 08:30"],
  ["2012-12-21T13:29:31Z", "2012-12-21T13:29:31Z", "Friday 08:29"],
  ["2012-12-21T22:00+09:00", "2012-12-21T13:00:00Z", "Friday 22:00"],
  ["2012-12-21T22:00:00+0530", "2012-12-21T16:30:00Z", "Friday 22:00"],
  ["2012-12-21 22:00:00-05", "2012-12-22T03:00:00Z", "Friday 22:00"],
  ["2012-11-04T01:30", "2012-11-04T05:30:00Z", "Sunday 01:30"],
  ["2012-03-11T02:30", "2012-03-11T07:30:00Z", "Sunday 03:30"],
  ["1969-12-31T10:00", "1969-12-31T15:00:00Z", "Wednesday 10:00"],
])("%s in New York is %s, %s", (text, instant, clock) => {
  expect([formatInstant(place(text).atMs), formatClock(place(text))]).toEqual([instant, clock]);
});

test.each(["2012-02-30T10:00", "2012-12-21T25:00", "21/12/2012", "tomorrow", "", "2012-12-21T10:00+25:00"])(
  "%j is not a time",
  (text) => expect(readTime(text)).toBeUndefined(),
);

test("best is a stable sort, cut short", () => {
  const property = fc.property(fc.array(fc.nat(5)), fc.nat(8), (scores, count) => {
    const items = scores.map((score, at) => ({ score, at }));
    expect(best(items, count, ({ score }) => score)).toEqual(
      items.toSorted((a, b) => b.score - a.score).slice(0, count),
    );
  });
  fc.assert(property, { seed: 1 });
});
