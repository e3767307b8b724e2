import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { CITY_START_MS, generateCity } from "../../src/datasets/generated-city.ts";
import { DAY_MS, formatInstant, HOUR_MS } from "../../src/domain/time.ts";
import { namedZone } from "../../src/domain/zones.ts";
import { forecast } from "../../src/forecast/forecast.ts";
import { Whither } from "../../src/workspace/whither.ts";

async function open(visits) {
  const whither = await Whither.open({ workspace: ":memory:" });
  onTestFinished(() => whither.close());
  await whither.store.addVisits([visits]);
  return whither;
}

/** Six weeks of a New Yorker's fixed routine, up to the weekend on which the clocks go forward. */
function routine() {
  const visits = [];
  for (let dayMs = Date.parse("2024-01-27"); dayMs < Date.parse("2024-03-09"); dayMs += DAY_MS) {
    const weekday = [
      ["station", 8.25],
      ["office", 9],
      ["gym", 18],
    ];
    for (const [place, hour] of new Date(dayMs).getUTCDay() % 6 === 0 ? [["park", 11]] : weekday) {
      const details = { place, category: place, name: null, lat: 40.7 + hour / 1000, lon: -74 };
      visits.push({ ...details, user: "ada", atMs: dayMs + (hour + 5) * HOUR_MS, offsetMin: -300, trip: null });
    }
  }
  return visits;
}

const listed = ({ visits }) => visits.map(({ at, place }) => `${at} ${place.id}`);
const city = [...generateCity({ residents: 6, days: 28 })].flat();

it("follows a routine through the weekend and a change of the clocks", async () => {
  const result = await forecast(await open(routine()), { user: "ada", from: "2024-03-09T00:00", hours: 71 });
  expect(listed(result)).toEqual([
    "2024-03-09T16:00:00Z park",
    "2024-03-10T15:00:00Z park",
    "2024-03-11T12:15:00Z station",
    "2024-03-11T13:00:00Z office",
    "2024-03-11T22:00:00Z gym",
  ]);
  for (const { at, offsetMin } of result.visits) expect(offsetMin).toBe(namedZone("America/New_York")(Date.parse(at)));
});

it("does not forecast a visit that has just been made", async () => {
  const whither = await open(routine());
  const evening = { user: "ada", from: "2024-03-08T17:50", hours: 3 };
  expect(listed(await forecast(whither, evening))).toEqual(["2024-03-08T23:00:00Z gym"]);
  const early = await forecast(whither, { ...evening, recent: [{ place: "gym", at: "2024-03-08T17:40" }] });
  expect(early.visits).toEqual([]);
});

it("follows the routine of a log that ended months ago, and doubts that of someone whom the log has lost", async () => {
  const monday = { user: "ada", from: "2024-09-09T00:00" };
  const { visits } = await forecast(await open(routine()), monday);
  expect(visits.map(({ place }) => place.id)).toEqual(["station", "office", "gym"]);
  expect(visits[0].timeProbability).toBeGreaterThan(0.75);

  const other = { ...routine()[0], user: "bob", atMs: Date.parse("2024-03-24T18:00Z") };
  const lost = await forecast(await open([...routine(), other]), { ...monday, from: "2024-03-25T00:00" });
  expect(lost.visits[0].timeProbability).toBeLessThan(0.2);
  expect(lost.notices).toEqual([expect.stringContaining("No visit is likely")]);
});

it("rolls the graph forward, with each forecast visit as a recent one", async () => {
  const whither = await open(city);
  const from = "2024-01-22T06:00:00Z";
  const { visits } = await forecast(whither, { user: "resident-1", from, hours: 18 });
  const recent = visits.slice(0, -1).map(({ at, place }) => ({ at, place: place.id }));
  const { places } = await whither.preview({ user: "resident-1", at: visits.at(-1).at, asOf: from, recent });
  expect(recent.length).toBeGreaterThan(2);
  expect(visits.at(-1).place).toEqual(places[0]);
  expect((await whither.store.status()).predictions).toBe(0);
});

it("stays in its span, falls in confidence, and sees nothing from its start on", async () => {
  const whole = await open(city);
  const holds = async (startHour, hours, resident) => {
    const fromMs = CITY_START_MS + startHour * HOUR_MS;
    const asked = { user: `resident-${resident}`, from: formatInstant(fromMs), hours };
    const result = await forecast(whole, asked);
    expect(await forecast(await open(city.filter(({ atMs }) => atMs < fromMs)), asked)).toEqual(result);
    let last = { atMs: fromMs - 1, confidence: 1 };
    for (const { at, timeProbability, place, probability, confidence } of result.visits) {
      expect(probability).toBe(timeProbability * place.probability);
      expect(confidence).toBe(last.confidence * probability);
      expect(Date.parse(at)).toBeGreaterThan(last.atMs);
      expect(confidence).toBeLessThan(last.confidence);
      last = { atMs: Date.parse(at), confidence };
    }
    expect(last.atMs).toBeLessThan(fromMs + hours * HOUR_MS);
  };
  const between = (min, max) => fc.integer({ min, max });
  await fc.assert(fc.asyncProperty(between(0, 600), between(1, 48), between(1, 6), holds), { seed: 1, numRuns: 20 });
});

it("says when it has nothing to go by, and refuses a span that is too long", async () => {
  const whither = await open(city);
  const asked = { user: "stranger", from: "2024-01-22T06:00" };
  expect(await forecast(whither, asked)).toMatchObject({ visits: [], notices: [expect.stringContaining("no visits")] });
  await expect(forecast(whither, { ...asked, hours: 169 })).rejects.toThrow(/"hours"/);
});

const MONDAY = { user: "ada", from: "2024-03-04T00:00" };
const clocksIn = ({ visits }) => visits.map(({ at, until }) => `${at.slice(11, 16)}-${until?.slice(11, 16)}`);

it("gives departures from the stays that had ended by its start", async () => {
  const minutesAt = { station: 60, office: 480 };
  const withEnds = routine().map((visit) => {
    const minutes = visit.atMs < Date.parse("2024-03-04") ? minutesAt[visit.place] : 5;
    return { ...visit, untilMs: minutes && visit.atMs + minutes * 60_000 };
  });
  // Nobody is still at the station on arriving at the office, and no earlier stay at the gym has an end.
  expect(clocksIn(await forecast(await open(withEnds), MONDAY))).toEqual([
    "13:15-14:00",
    "14:00-22:00",
    "23:00-undefined",
  ]);
});

it("makes each event a stop, in place of the usual ones that it covers", async () => {
  const events = [
    { at: "2024-03-04T12:00", note: "lunch" },
    { at: "2024-03-04T18:00+01:00", note: "call" },
    { at: "2024-03-04T16:30", until: "2024-03-04T19:00", note: "concert" },
    { at: "2024-03-05T09:00", note: "too late" },
  ];
  const result = await forecast(await open(routine()), { ...MONDAY, events });
  expect(clocksIn(result).slice(2)).toEqual(["17:00-undefined", "21:30-00:00"]);
  expect(result.visits.map(({ note }) => note)).toEqual([null, null, "lunch; call", "concert"]);
  expect(result.visits[2]).toMatchObject({ offsetMin: -300, timeProbability: 1 });
});

it("gives an event's note to the agents", async () => {
  const events = [{ at: "2024-03-04T09:00", note: "PT w/ Sam, at the gym" }];
  const { visits } = await forecast(await open(routine()), { ...MONDAY, hours: 12, events });
  expect(visits.map(({ place }) => place.id)).toEqual(["station", "gym"]);
});
