import { expect, test } from "vitest";
import { defineTopology } from "../../graphs/topology.ts";
import { predictionFrom } from "../../src/workspace/runs.ts";
import { eventsOf, openCity } from "../support/city.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";

const gym = { categories: [{ category: "Gym", probability: 0.99 }] };
const GYM = CITY.find(({ category }) => category === "Gym").place;

test("a what-if is not the prediction that is judged, and teaches nothing where it is shown", async () => {
  const whither = await openCity();
  const made = await whither.predict(QUERY);
  const edited = await predictionFrom(whither.runs.fork(made.id, { intention: gym }));
  const visit = { ...QUERY, place: made.places[0].id };
  expect(await whither.observe(visit)).toMatchObject({ rank: 1, lessons: [], prediction: { id: made.id } });
  const shown = await whither.observe(visit, { judged: { prediction: edited } });
  expect([shown.rank === 1, shown.lessons, shown.prediction.edited]).toEqual([false, [], true]);
});

test.each([
  ["a baseline", "markov"],
  ["a topology with no reflector", defineTopology({ name: "mine", extends: "full", without: ["reflector"] })],
  ["a topology with no memory", defineTopology({ name: "mine", extends: "zhmf", memory: { lessons: 0 } })],
])("%s leaves no lesson and pays for none, though observe is not told of it", async (_, topology) => {
  const { whither, server } = await openScripted();
  await whither.predict(QUERY, { topology });
  const asked = server.requests.length;
  const { rank, lessons } = await whither.observe({ ...QUERY, place: GYM });
  expect([rank === 1, lessons, server.requests.length]).toEqual([false, [], asked]);
});

test("a lesson is written as the run's own topology says, from the run's inline visits", async () => {
  const { whither, sent } = await openScripted();
  const prompts = { "location-lesson": { system: "Be brief." } };
  const recent = [{ place: "pier", name: "East Pier", at: "2024-01-22T12:00" }];
  await whither.predict({ ...QUERY, recent }, { topology: defineTopology({ name: "mine", extends: "zhmf", prompts }) });
  const { lessons } = await whither.observe({ ...QUERY, place: GYM });
  expect(lessons.at(-1).text).toContain("after East Pier");
  expect(sent("location-lesson")).toEqual([expect.stringContaining("Be brief.")]);
});

test("a transcript holds each step once, through a pause, an edit and a fork", async () => {
  const { whither } = await openScripted(undefined, { engine: "llm" });
  const { id } = (await eventsOf(whither.stream(QUERY, { pauseAfter: "location-selector" }))).at(-1);
  const { steps } = await predictionFrom(whither.runs.resume(id, { intention: gym }));
  const transcript = await whither.runs.transcript(id);
  expect(transcript.map((entry) => entry.id)).toEqual(steps.map((step) => step.id));
  expect(transcript[2]).toMatchObject({
    inputs: { intent: gym },
    exchanges: [{ type: "prompt", name: "activity" }, { type: "reply" }],
    decision: { candidates: expect.any(Array) },
  });
  const fork = await predictionFrom(whither.runs.fork(id));
  expect(await whither.runs.transcript(fork.id)).toHaveLength(fork.steps.length);
});
