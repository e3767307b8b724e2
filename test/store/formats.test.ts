import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Command } from "@langchain/langgraph";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { DATABASE_FILE } from "../../src/store/sqlite-file.ts";
import { predictionFrom } from "../../src/workspace/runs.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchFolder } from "../support/scratch.ts";
import { allVisits } from "./samples.ts";
import { pausing, thread } from "./threads.ts";

/** A stored workspace is never made again. Each release that changes the format adds its own. */
async function stored(name, change = "") {
  const workspace = scratchFolder();
  const file = join(workspace, DATABASE_FILE);
  writeFileSync(file, gunzipSync(readFileSync(`test/fixtures/workspace-${name}.db.gz`)));
  new Sqlite(file).exec(change).close();
  const whither = await Whither.open({ workspace, create: false });
  onTestFinished(() => whither.close());
  return { whither, file };
}

test("every table of format 2 opens as it was written", async () => {
  const { whither } = await stored("format-2");
  const { store } = whither;
  expect(await store.status()).toMatchObject({ visits: 12, users: 2, lessons: 1, predictions: 1, unfinishedRuns: 1 });
  expect((await allVisits(store))[0]).toMatchObject({
    user: "007",
    atMs: Date.UTC(2024, 0, 1, 8),
    offsetMin: 60,
    lat: 52.5,
    trip: "t1",
  });
  expect(await store.lessons({ after: 0, upTo: 1 })).toMatchObject([{ vector: [0.6, 0.8], actual: "office" }]);
  expect(await store.fitted()).toMatchObject([{ kind: "example", data: { weights: [0.5] } }]);
  expect([await store.reply("k"), (await store.latestPrediction("007", null)).id]).toEqual([
    { text: "cached" },
    "done",
  ]);
  expect(await pausing(store).invoke(new Command({ resume: "work" }), thread("paused"))).toEqual({ note: "to work" });
  const { historyLength, places } = await whither.predict({ user: "007" });
  expect([historyLength, places.find(({ id }) => id === "office").name]).toEqual([8, "Büro"]);
});

/** The last prediction for this was a fork with an edited intention. */
const ASKED = { user: "resident-1", at: "2024-01-16T12:30" };
const ASKED_ID = "06216807-cf67-4ad0-a7cd-1be10f823d3e";

test("a format 2 workspace that was fitted and used goes on with its lessons, predictions and paused runs", async () => {
  const { whither } = await stored("format-2-used");
  expect(await whither.store.status()).toMatchObject({ visits: 220, lessons: 25, predictions: 3, unfinishedRuns: 1 });
  expect((await whither.runs.prediction(ASKED_ID)).places[0].id).toBe("restaurant-1");
  expect((await predictionFrom(whither.runs.resume("paused"))).user).toBe("resident-2");
  expect((await predictionFrom(whither.runs.fork(ASKED_ID))).places[0].id).toBe("restaurant-1");
  expect((await whither.preview(ASKED)).notices).toEqual([]);

  const [{ user, atMs, actual }] = (await whither.store.lessons({ after: 0, upTo: 25 })).filter(
    ({ level }) => level === "location",
  );
  const removed = await whither.visits.remove({ user, at: new Date(atMs).toISOString(), place: actual });
  expect(removed.lessons).toBeGreaterThan(0);
});

test("what format 2 stored has owners, and its what-if is known as one", async () => {
  const { whither, file } = await stored("format-2-used");
  expect(
    (await whither.store.latestPrediction(ASKED.user, Date.parse((await whither.runs.prediction(ASKED_ID)).at))).id,
  ).toBe(ASKED_ID);
  expect(await whither.forget("hermit")).toMatchObject({ visits: 1, places: 1, fitted: ["sid"] });
  expect(readFileSync(file, "latin1")).not.toMatch(/hermit|Zq (Hut|Listed|Retreat)/);
  // The run from before their only visit holds nothing of theirs.
  expect(await whither.store.status()).toMatchObject({ predictions: 1, fitted: [{ kind: "local" }] });
});

test.each([
  [4, 0.5],
  [0.5, 0.25],
])("a format 2 blend weight of %f becomes a share of %f", async (old, weight) => {
  const blended = `update fitted set json = json_set(json, '$.blend', json('{"model":"m","weight":${old}}'))`;
  const { whither } = await stored("format-2-used", blended);
  expect((await whither.store.fitted())[0].data.blend).toEqual({ model: "m", weight });
});

test("a format 2 run that was paused after an edit keeps the edit", async () => {
  const intent = {
    summary: "",
    categories: [{ category: "Gym", probability: 1 }],
    newPlaceProbability: 0,
    rationale: ["Set by a person."],
  };
  const edit = `json_replace(cast(checkpoint as text), '$.channel_values.intent', json('${JSON.stringify(intent)}'))`;
  const { whither } = await stored(
    "format-2-used",
    `update checkpoints set checkpoint = cast(${edit} as blob) where thread_id = 'paused'`,
  );
  expect(await predictionFrom(whither.runs.resume("paused"))).toMatchObject({
    edited: true,
    intention: { categories: intent.categories },
  });
  expect(await predictionFrom(whither.runs.resume(ASKED_ID))).toEqual(await whither.runs.prediction(ASKED_ID));
});
