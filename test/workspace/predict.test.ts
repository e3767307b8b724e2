import { afterAll, describe, expect, test } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { predictionSchema } from "../../src/domain/prediction.ts";
import { formatInstant, hoursApart, isWeekend, localDay, localHour } from "../../src/domain/time.ts";
import { SHIPPED, SIGNATURE } from "../../src/ranker/local-model.ts";
import { DEMO_QUERY, openDemo } from "../../src/workspace/demo.ts";
import { Whither } from "../../src/workspace/whither.ts";

const whither = await openDemo();
afterAll(() => whither.close());
const visits = [...generateCity()].flat();
const own = visits.filter(({ user }) => user === DEMO_QUERY.user);
const total = (items) => items.reduce((sum, { probability }) => sum + probability, 0);

async function workspaceOf(rows) {
  const opened = await Whither.open({ workspace: ":memory:" });
  await opened.store.addVisits([rows]);
  return opened;
}

test("the shipped weights were trained on today's features", () => expect(SHIPPED.signature).toBe(SIGNATURE));

test("five local agents give distinct places, best first, with room for somewhere else", async () => {
  const prediction = predictionSchema.parse(await whither.predict(DEMO_QUERY));
  const { places, steps, elsewhereProbability } = prediction;
  expect(steps).toEqual(
    ["profiler", "intention", "activity-planner", "location-selector", "reflector"].map((agent) => ({
      id: agent,
      agent,
      engine: "local",
      fallback: null,
    })),
  );
  expect(new Set(places.map(({ id }) => id)).size).toBe(10);
  expect(places).toEqual(places.toSorted((a, b) => b.probability - a.probability));
  expect(elsewhereProbability).toBeGreaterThan(0);
  expect(total(places) + elsewhereProbability).toBeCloseTo(1, 9);
});

test("a preview, a checkpointed run and a longer list agree", async () => {
  const { places } = await whither.predict(DEMO_QUERY);
  expect((await whither.preview({ ...DEMO_QUERY, top: 50 })).places.slice(0, 10)).toEqual(places);
});

test("every count in a reason is true", async () => {
  const at = { atMs: Date.parse(`${DEMO_QUERY.at}Z`), offsetMin: 0 };
  const last = own.at(-1);
  const among = {
    visits: own,
    "visits in the past 7 days": own.filter(({ atMs }) => at.atMs - atMs <= 7 * 86_400_000),
    "weekday visits within an hour of 12:30": own.filter(
      (row) => !isWeekend(localDay(row)) && hoursApart(localHour(row), 12.5) <= 1,
    ),
    [`visits straight after ${last.name}`]: own.filter((_, index) => own[index - 1]?.place === last.place),
  };
  const claims = (await whither.preview({ ...DEMO_QUERY, top: 30 })).places.flatMap(({ id, reasons }) =>
    reasons.map((reason) => /^(\d+) of (\d+) (.*)$/.exec(reason)).flatMap((match) => (match ? [{ id, match }] : [])),
  );
  expect(new Set(claims.map(({ match }) => match[3]))).toEqual(new Set(Object.keys(among)));
  for (const { id, match } of claims) {
    const rows = among[match[3]];
    expect([Number(match[1]), Number(match[2])]).toEqual([
      rows.filter(({ place }) => place === id).length,
      rows.length,
    ]);
  }
});

test("the shipped weights beat the user's most visited place in a city that they never saw", async () => {
  const cases = visits.slice(-200);
  let [hits, habitHits, confidence] = [0, 0, 0];
  for (const { user, place, atMs } of cases) {
    const [first] = (await whither.preview({ user, at: formatInstant(atMs) })).places;
    const [habit] = (await whither.preview({ user, at: formatInstant(atMs) }, { topology: "most-visited" })).places;
    hits += Number(first.id === place);
    habitHits += Number(habit.id === place);
    confidence += first.probability;
  }
  expect(hits).toBeGreaterThan(2 * habitHits);
  expect(Math.abs(confidence - hits) / cases.length).toBeLessThan(0.15);
});

describe("kinds of question", () => {
  test("an unknown user is answered, and told that there was no history", async () => {
    const { places, notices, historyLength } = await whither.predict({ ...DEMO_QUERY, user: "nobody" });
    expect([places.length, historyLength, notices]).toEqual([10, 0, [expect.stringContaining("no history")]]);
  });

  test("a time before every visit has no places to offer", async () => {
    const { places, elsewhereProbability } = await whither.predict({ ...DEMO_QUERY, at: "2001-01-01" });
    expect([places, elsewhereProbability]).toEqual([[], 1]);
  });

  test("without a time it is the next visit, whenever it comes", async () => {
    const { at, places, historyLength } = await whither.predict({ user: DEMO_QUERY.user });
    expect([at, places.length, historyLength]).toEqual([null, 10, own.length]);
  });

  test("`new` lists only places that the user has never been to", async () => {
    const { places } = await whither.predict({ ...DEMO_QUERY, new: true, top: 40 });
    expect(places).toHaveLength(40);
    expect(places.filter(({ id }) => own.some(({ place }) => place === id))).toEqual([]);
  });

  test("inline visits give a stranger a history, even at new places, and are not stored", async () => {
    const recent = [19, 20, 21, 22, 23].map((day) => ({
      place: "shed",
      at: `2024-02-${day}T12:30`,
      lat: 0.5,
      lon: -3,
      category: "Shed",
    }));
    const later = { place: "cafe-1", at: "2024-02-26T12:30" };
    const { places, historyLength } = await whither.predict({
      ...DEMO_QUERY,
      user: "guest",
      recent: [...recent, later],
    });
    expect([places[0].id, places[0].category, historyLength]).toEqual(["shed", "Shed", 5]);
    expect((await whither.predict({ ...DEMO_QUERY, user: "guest" })).historyLength).toBe(0);
  });

  test("a time without an offset is on the user's clock, across a change of clocks", async () => {
    const row = { ...own[0], lat: 40.75, lon: -73.98, atMs: Date.parse("2012-11-03T12:00Z"), offsetMin: -240 };
    const city = await workspaceOf([row]);
    const asked = async (at) => (await city.preview({ user: row.user, at })).at;
    expect([await asked("2012-11-03T09:00"), await asked("2012-11-05T09:00")]).toEqual([
      "2012-11-03T13:00:00Z",
      "2012-11-05T14:00:00Z",
    ]);
  });

  test.each([
    [{ user: "" }, '"user"'],
    [{ user: "a", at: "2024-02-30T10:00" }, '"at"'],
    [{ user: "a", top: 0 }, '"top"'],
    [{ user: "a", recent: [{ place: "p", at: "2024-01-01", lat: 91, lon: 0 }] }, '"recent.0.lat"'],
    [{ user: "a", recent: [{ place: "p", at: "2024-01-01", lat: 1 }] }, '"lon"'],
  ])("%j is refused by field", async (query, field) => {
    await expect(whither.predict(query)).rejects.toMatchObject({
      code: "invalid-input",
      message: expect.stringContaining(field),
    });
  });
});

test.each([
  ["one user", {}],
  ["no categories", { category: null }],
  ["no coordinates", { lat: null, lon: null }],
  ["neither", { category: null, lat: null, lon: null }],
])("with %s it still finds the office at nine", async (_, missing) => {
  const poorer = await workspaceOf(own.map((visit) => ({ ...visit, ...missing })));
  const office = own.findLast(({ category }) => category === "Office");
  const { places } = await poorer.predict({ user: office.user, at: formatInstant(office.atMs) });
  expect(places[0].id).toBe(office.place);
  expect(total(places)).toBeLessThan(1);
});

test.each([1001, 1535, 1536, 2100])("after %i visits, only what the user never visited is new", async (count) => {
  const visit = (user, place, hour) => ({ ...own[0], user, place, atMs: own[0].atMs + hour * 3_600_000 });
  const once = new Set([0, 400, count - 1001, count - 300, count - 1]);
  const mine = Array.from({ length: count }, (_, at) => visit("me", once.has(at) ? `once-${at}` : "home", at));
  const theirs = ["unseen", ...[...once].map((at) => `once-${at}`)].map((place, at) =>
    visit("other", place, count + at),
  );
  const long = await workspaceOf([...mine, ...theirs]);
  expect((await long.preview({ user: "me", new: true })).places.map(({ id }) => id)).toEqual(["unseen"]);
});
