import { expect, test } from "vitest";
import { CITY_START_MS } from "../../src/datasets/generated-city.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/domain/time.ts";
import { History } from "../../src/history/history.ts";
import { measureCoVisitors } from "../../src/ranker/evidence/co-visitors.ts";
import { placeStatsOf } from "../../src/ranker/evidence/place-stats.ts";
import { queryTimeOf } from "../../src/ranker/evidence/query-time.ts";
import { measureRhythm } from "../../src/ranker/evidence/rhythm.ts";
import { findPeerPlaces } from "../../src/ranker/peers.ts";
import { visit } from "../store/samples.ts";

const at = (day, hour, minute = 0) => CITY_START_MS + day * DAY_MS + hour * HOUR_MS + minute * MINUTE_MS;
const visitAt = (user, place, atMs) => visit(user, place, atMs, { offsetMin: 0 });
const queryTimeIn = (visits, atMs) =>
  queryTimeOf({ view: new History().add(visits).before(atMs), query: { user: "me", atMs, offsetMin: 0 } });
const idsOf = (tally) => tally.top(9).map(([place]) => place.id);

test("a place's statistics weigh a regular's second visit by the root of a half", () => {
  const visits = [visitAt("a", "bar", at(0, 20)), visitAt("a", "bar", at(1, 20)), visitAt("b", "bar", at(5, 9))];
  const { view } = queryTimeIn(visits, at(9, 0));
  const { byHour, weekendShare, newcomerShare, newcomerRate } = placeStatsOf(view.visitsTo(view.place("bar")), view);
  const weight = 2 + Math.SQRT1_2;
  expect(byHour[20]).toBeCloseTo((6 * (0.5 + 2 * (1 + Math.SQRT1_2))) / (weight + 3));
  expect(byHour.reduce((sum, lift) => sum + lift) / 24).toBeCloseTo(1);
  expect(weekendShare).toBeCloseTo(1.6 / (weight + 2));
  expect([newcomerShare, newcomerRate]).toEqual([2.5 / 5, 60 / 15]);
});

test("a co-visitor is whoever arrives with the user, not whoever comes hours later", () => {
  const habit = [0, 1, 2, 3].flatMap((day) => [
    visitAt("stranger", "gym", at(day, 6)),
    visitAt("friend", "gym", at(day, 18)),
    visitAt("me", "gym", at(day, 18, 1)),
  ]);
  const tonight = [visitAt("friend", "cinema", at(6, 20)), visitAt("stranger", "bar", at(6, 20))];
  const soon = measureCoVisitors(queryTimeIn([...habit, ...tonight], at(6, 20, 1)));
  const later = measureCoVisitors(queryTimeIn([...habit, ...tonight], at(6, 21)));
  expect(idsOf(soon.now)).toEqual(["cinema"]);
  expect(later.justNow.total).toBeLessThan(soon.justNow.total / 100);
});

test("peers' places are new to the user, led by whoever shares most of their places", () => {
  const places = { alike: ["gym", "cafe", "museum"], other: ["gym", "zoo", "port"], me: ["gym", "cafe"] };
  const visits = Object.entries(places).flatMap(([user, ids], day) =>
    ids.map((place, hour) => visitAt(user, place, at(day, hour))),
  );
  const now = queryTimeIn(visits, at(5, 0));
  expect(findPeerPlaces(now.view, "me").map(({ place }) => place)).toEqual(["museum", "port", "zoo"]);
});

test("a busy workspace's rhythm covers the whole day, not only its last hours", () => {
  const count = 2 ** 18 + 2 ** 13;
  const visits = Array.from({ length: count }, (_, seq) => {
    const hour = (seq * 24) / 2 ** 15;
    const category = hour % 24 < 12 ? "Cafe" : "Bar";
    return { ...visitAt(`user-${seq % 4096}`, category, Math.round(at(2, hour))), category };
  });
  const rhythm = measureRhythm(queryTimeIn(visits, at(11, 9)));
  expect(rhythm.of("Cafe").share).toBeCloseTo(0.5);
  expect(rhythm.of("Cafe").hourLift).toBeCloseTo(2, 1);
});
