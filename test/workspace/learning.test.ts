import { expect, test } from "vitest";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { likeliestLessonWeight } from "../../src/ranker/lessons.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchPaths } from "../support/scratch.ts";

const full = topologyOf("full");

const pathOf = scratchPaths();
const forgetful = defineTopology({ ...full, memory: { lessons: 0 } });
const user = "resident-1";
const miss = { user, at: "2024-01-15T12:30", place: "pool", lat: 0.5, lon: -3, category: "Pool", name: "Lido" };
const nextDay = { user, at: "2024-01-16T12:30", top: 100 };
const chance = ({ places }) => places.find(({ id }) => id === miss.place).probability;

async function open(name) {
  const whither = await Whither.open({ workspace: pathOf(name) });
  await whither.store.addVisits(generateCity({ residents: 8, days: 14 }));
  return whither;
}

test("a miss leaves lessons that move a similar prediction, show in its trace, and survive a restart", async () => {
  const first = await open("restart");
  const made = await first.predict({ user, at: miss.at });
  const observation = await first.observe(miss);
  expect(observation).toMatchObject({ recorded: true, rank: null, prediction: { id: made.id } });
  expect(observation.lessons.map(({ level }) => level)).toEqual(["activity", "location"]);
  await first.close();

  const whither = await Whither.open({ workspace: pathOf("restart") });
  const events = [];
  for await (const event of whither.stream(nextDay)) events.push(event);
  const { ranking } = events.find(({ type, agent }) => type === "agent-end" && agent === "location-selector").decision;
  expect(ranking.lessons).toMatchObject([{ actual: "pool", text: expect.stringContaining("Lido") }]);
  expect(chance(events.at(-1).prediction)).toBeGreaterThan(
    1.03 * chance(await whither.preview(nextDay, { topology: forgetful })),
  );

  const levels = async (query) => (await whither.preview(query)).lessons.map(({ level }) => level);
  expect(await levels({ user, at: "2024-01-20T23:30" })).not.toContain("location");
  expect(await levels({ user, at: miss.at })).toEqual([]);
  expect(await levels({ ...nextDay, user: "resident-2" })).not.toContain("location");
  await whither.close();
});

test("a hit teaches no location lesson, and observing twice changes nothing", async () => {
  const whither = await open("twice");
  const [first] = (await whither.preview({ user, at: miss.at })).places;
  const hit = await whither.observe({ user, at: miss.at, place: first.id });
  expect([hit.rank, hit.lessons.filter(({ level }) => level === "location")]).toEqual([1, []]);
  await whither.observe({ ...miss, at: "2024-01-15T15:00" });
  const before = await whither.preview(nextDay);
  expect((await whither.observe({ ...miss, at: "2024-01-15T15:00" })).recorded).toBe(false);
  expect({ ...(await whither.preview(nextDay)), id: before.id }).toEqual(before);
  await whither.close();
});

test.each(["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "2204-01-15T12:30"])(
  "a visit at %s is refused, as an import would refuse it",
  async (at) => {
    const whither = await Whither.open({ workspace: ":memory:" });
    await expect(whither.observe({ ...miss, at })).rejects.toThrow(/"at".*between 1970 and 2100/);
    await expect(whither.preview({ user, recent: [{ place: "pool", at }] })).rejects.toThrow(/"recent.0.at"/);
  },
);

test("reasons and lessons call a place with no name or category by its id alone", async () => {
  const whither = await Whither.open({ workspace: ":memory:" });
  const visits = [...generateCity({ residents: 8, days: 14 })].flat();
  await whither.store.addVisits([visits.map((visit) => ({ ...visit, name: null, category: null }))]);
  const last = visits.findLast((visit) => visit.user === user).place;
  const { prediction, lessons } = await whither.observe({ user, at: miss.at, place: "pool" });
  const reasons = prediction.places.flatMap((place) => place.reasons);
  expect(reasons).toContainEqual(expect.stringMatching(new RegExp(`straight after ${last}$`)));
  expect(lessons).toMatchObject([{ text: expect.stringContaining(`after ${last},`) }]);
});

test("fit adapts to a city with firmer routines than the shipped weights expect", async () => {
  const whither = await Whither.open({ workspace: ":memory:" });
  await whither.store.addVisits(generateCity({ residents: 12, days: 42 }));
  const query = { user, at: "2024-02-12T09:00" };
  const before = await whither.preview(query, { topology: forgetful });
  const report = await whither.fit();
  expect(report.weights).toBe("adapted");
  expect(report.loss.adapted).toBeLessThan(report.loss.shipped);
  expect((await whither.preview(query, { topology: forgetful })).places).not.toEqual(before.places);
});

test("fit keeps the shipped weights where it has too little to judge by, and refuses nothing at all", async () => {
  const whither = await open("small");
  expect(await whither.fit({ until: "2024-01-04" })).toMatchObject({ weights: "shipped", loss: null });
  await expect(whither.fit({ until: "2023-01-01" })).rejects.toThrow("no visits");
  await whither.close();
});

test("fit compares no models where every visit is at one instant", async () => {
  const whither = await Whither.open({ workspace: ":memory:" });
  const visits = [...generateCity({ residents: 8, days: 42 })].flat();
  await whither.store.addVisits([visits.map((visit, at) => ({ ...visit, user: `u${at}`, atMs: visits[0].atMs }))]);
  expect(await whither.fit()).toMatchObject({ weights: "shipped", loss: null });
});

test("lessons that come true earn a stronger pull than lessons that do not", () => {
  const lessons = [{ actual: "Gym", predicted: "Cafe", similarity: 1, surprise: 1 }];
  const probabilities = new Map(Object.entries({ Cafe: 0.6, Gym: 0.3 }));
  const pullAfter = (actual) => likeliestLessonWeight(Array(200).fill({ probabilities, lessons, actual }), 0.1);
  expect([pullAfter("Gym"), pullAfter("Cafe")]).toEqual([1, 0.01]);
});
