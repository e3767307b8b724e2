import { spawnSync } from "node:child_process";
import { afterAll, expect, test } from "vitest";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { predictionFrom } from "../../src/workspace/runs.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchPaths } from "../support/scratch.ts";

const workspace = scratchPaths()("workspace");
const whither = await Whither.open({ workspace });
await whither.store.addVisits(generateCity({ days: 21 }));
afterAll(() => whither.close());

const full = topologyOf("full");
const query = { user: "resident-1", at: "2024-01-22T12:30" };
const gym = { categories: [{ category: "Gym", probability: 0.9 }] };
const withoutId = ({ id: _, ...rest }) => rest;

async function eventsOf(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

test("each agent starts and ends in the stream, and the prediction comes last", async () => {
  const events = await eventsOf(whither.stream(query));
  expect(events.map(({ type, agent }) => (agent ? `${type} ${agent}` : type))).toEqual([
    "start",
    ...full.steps.flatMap((agent) => [`agent-start ${agent}`, `agent-end ${agent}`]),
    "prediction",
  ]);
});

test("a run that is killed midway resumes to the same result", async () => {
  const script = `
    import { Whither } from "./src/workspace/whither.ts";
    const whither = await Whither.open({ workspace: ${JSON.stringify(workspace)} });
    const callbacks = [{
      awaitHandlers: true,
      async handleChainStart(...given) {
        if (given.includes("location-selector")) await new Promise(() => setTimeout(() => process.kill(process.pid, "SIGKILL"), 200));
      },
    }];
    await whither.predict(${JSON.stringify(query)}, { id: "killed", callbacks });`;
  const { signal } = spawnSync(process.execPath, ["--import", "tsx", "--input-type=module", "--eval", script]);
  expect(signal).toBe("SIGKILL");

  const events = await eventsOf(whither.runs.resume("killed"));
  expect(events.find(({ type }) => type === "agent-start").agent).toBe("location-selector");
  expect(withoutId(events.at(-1).prediction)).toEqual(withoutId(await whither.preview(query)));
});

test("a run pauses after the intention, and follows a person's edit", async () => {
  const paused = (await eventsOf(whither.stream(query, { pauseAfter: "intention" }))).at(-1);
  expect(paused).toMatchObject({ type: "paused", next: ["activity-planner"] });
  const edited = await predictionFrom(whither.runs.resume(paused.id, { intention: gym }));
  expect((await whither.preview(query)).places[0].category).not.toBe("Gym");
  expect([edited.id, edited.places[0].category, edited.intention.rationale]).toEqual([
    paused.id,
    "Gym",
    ["Set by a person."],
  ]);
});

test("a fork leaves its source as it was, and without an edit repeats it", async () => {
  const source = await whither.predict(query);
  const edited = await predictionFrom(whither.runs.fork(source.id, { intention: gym }));
  expect([edited.id === source.id, edited.places[0].category]).toEqual([false, "Gym"]);
  for (const { id } of await whither.runs.checkpoints(source.id)) {
    expect(withoutId(await predictionFrom(whither.runs.fork(source.id, { checkpoint: id })))).toEqual(
      withoutId(source),
    );
  }
  expect(await predictionFrom(whither.runs.resume(source.id))).toEqual(source);
});

test("a run whose checkpoints are deferred stores the same ones", async () => {
  const topology = defineTopology({ name: "nested", steps: [{ id: "inner", topology: "full" }] });
  for (const options of [{}, { topology }]) {
    async function storedBy(deferred) {
      const { id } = await whither.predict(query, { ...options, deferred });
      const all = await eventsOf(whither.store.checkpointer.list({ configurable: { thread_id: id } }));
      const states = (await whither.runs.checkpoints(id, options)).map(({ next, state }) => [next, state.ranking]);
      return [all.length, states];
    }
    expect(await storedBy(true)).toEqual(await storedBy(false));
  }
  const paused = (await eventsOf(whither.stream(query, { pauseAfter: "intention", deferred: true }))).at(-1);
  expect(withoutId(await predictionFrom(whither.runs.resume(paused.id)))).toEqual(
    withoutId(await whither.preview(query)),
  );
});

test.each([
  [query.user, false],
  [query.user, true],
  // Nothing stored says whose data a deferred run holds.
  ["resident-2", true],
])("forgetting %s during a run leaves nothing of it (deferred: %s)", async (user, deferred) => {
  const own = await Whither.open({ workspace: ":memory:" });
  await own.store.addVisits(generateCity({ days: 21 }));
  const handleChainStart = (...given) => given.includes("reflector") && own.store.forget(user);
  const { id } = await own.predict(query, { deferred, callbacks: [{ awaitHandlers: true, handleChainStart }] });
  expect(await own.store.prediction(id)).toBeUndefined();
  expect(await eventsOf(own.store.checkpointer.list({ configurable: { thread_id: id } }))).toEqual([]);
});

test("an impossible edit is refused", async () => {
  const { id } = await whither.predict(query);
  const intention = { categories: [...gym.categories, { category: "Bar", probability: 0.2 }] };
  await expect(predictionFrom(whither.runs.fork(id, { intention }))).rejects.toThrow("more than 1");
});

test("the critique changes an input each time, keeps the best attempt, and stops", async () => {
  const fussy = defineTopology({ ...full, critique: { outsidePool: 0 } });
  const ends = (await eventsOf(whither.stream(query, { topology: fussy }))).filter(({ type }) => type === "agent-end");
  const [first, sentBack, , second, accepted] = ends.slice(3).map(({ decision }) => decision);
  expect([ends.length, sentBack.critique.verdict, accepted.critique.verdict]).toEqual([8, "retry", "accept"]);
  expect(second.ranking.poolSize).toBeGreaterThan(first.ranking.poolSize);
  expect((accepted.ranking ?? second.ranking).outsidePool).toBe(
    Math.min(first.ranking.outsidePool, second.ranking.outsidePool),
  );

  const categories = ["Zoo", "Spa", "Pier", "Mine"].map((category) => ({ category, probability: 0.25 }));
  const { steps } = await predictionFrom(
    whither.runs.fork((await whither.predict(query)).id, { intention: { categories } }),
  );
  expect(steps.filter(({ agent }) => agent === "location-selector")).toHaveLength(1 + full.critique.retries);
});

test("a checkpoint stays under 16 KB, however long the history", async () => {
  const long = await Whither.open({ workspace: ":memory:" });
  await long.store.addVisits(generateCity({ residents: 6, days: 700 }));
  const { id, historyLength } = await long.predict({ user: "resident-1" });
  const sizes = [];
  for await (const { checkpoint } of long.store.checkpointer.list({ configurable: { thread_id: id } })) {
    sizes.push(JSON.stringify(checkpoint).length);
  }
  expect(historyLength).toBeGreaterThan(2000);
  expect([sizes.length >= 6, Math.max(...sizes) < 16_000]).toEqual([true, true]);
});
