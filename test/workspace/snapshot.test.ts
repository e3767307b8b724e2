import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { History } from "../../src/history/history.ts";
import { openStore } from "../../src/store/open.ts";
import { DATABASE_FILE } from "../../src/store/sqlite-file.ts";
import { readHistory, SNAPSHOT_AFTER } from "../../src/workspace/read-history.ts";
import { scratchFolder } from "../support/scratch.ts";

const CITY = [...generateCity({ residents: 120, days: 35 })].flat();

async function storedCity(workspace = ":memory:") {
  const store = await openStore(workspace);
  onTestFinished(() => store.close());
  await store.addVisits([CITY]);
  const read = async () => readHistory(store, await store.revision());
  expect((await read()).laid).toBeGreaterThan(SNAPSHOT_AFTER.visits);
  return { store, read };
}

/** Comparing long columns as text is far quicker than value by value. */
const contentsOf = (history) => JSON.stringify(history.pack());

test("a second reader lays only the visits since the snapshot, and gets the same history", async () => {
  const { store, read } = await storedCity();
  const later = { ...CITY[0], place: "new", atMs: Math.max(...CITY.map(({ atMs }) => atMs)) + 1 };
  await store.addVisits([[later]]);
  const history = await read();
  expect(history.laid).toBe(1);
  expect(contentsOf(history)).toBe(contentsOf(new History().add([...CITY, later])));
});

test("a visit from before the snapshot is laid in order, and only once", async () => {
  const { store, read } = await storedCity();
  const early = { ...CITY[0], user: "early", atMs: 0, category: "First" };
  await store.addVisits([[early]]);
  await read();
  const history = await read();
  expect(history.laid).toBe(0);
  expect(contentsOf(history)).toBe(contentsOf(new History().add([...CITY, early])));
});

test("a table of places outdates the snapshot", async () => {
  const { store, read } = await storedCity();
  await store.addVisits([[{ ...CITY[0], place: "bare", name: null, atMs: 1 }]]);
  await read();
  await store.addVisits([], [{ place: "bare", lat: null, lon: null, category: null, name: "Listed" }]);
  expect((await read()).before(Infinity).place("bare").name).toBe("Listed");
});

test("a forgotten user leaves the snapshot, and a reader from before cannot write them back", async () => {
  const workspace = scratchFolder();
  const { store, read } = await storedCity(workspace);
  const [before, history] = [await store.revision(), await read()];
  await store.forget("resident-117");
  await store.saveSnapshot(before, history.pack());
  await store.compact();
  expect(readFileSync(join(workspace, DATABASE_FILE)).includes("resident-117")).toBe(false);
  expect(history.before(Infinity).users()).toContain("resident-117");
  expect((await read()).before(Infinity).users()).not.toContain("resident-117");
});
