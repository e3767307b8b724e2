import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Command } from "@langchain/langgraph";
import { expect, onTestFinished, test } from "vitest";
import { DATABASE_FILE } from "../../src/store/sqlite-file.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchFolder } from "../support/scratch.ts";
import { pausing, thread } from "./conformance.ts";
import { allVisits } from "./samples.ts";

// A stored workspace is never made again. A new format adds one: the last, opened by the new version and gzipped.
test.each([2])("a workspace stored in format %i opens whole", async (format) => {
  const workspace = scratchFolder();
  writeFileSync(
    join(workspace, DATABASE_FILE),
    gunzipSync(readFileSync(`test/fixtures/workspace-format-${format}.db.gz`)),
  );
  const whither = await Whither.open({ workspace, create: false });
  onTestFinished(() => whither.close());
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
