import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { History } from "../../src/history/history.ts";
import { buildIndex, inMemory } from "../../src/history/index/build.ts";
import { Columns } from "../../src/history/index/columns.ts";
import { Words } from "../../src/history/index/words.ts";
import { INDEX_FILE } from "../../src/store/index-storage.ts";
import { scratchFolder } from "../support/scratch.ts";
import { opened } from "./samples.ts";

const CITY = [...generateCity({ residents: 120, days: 14 })].flat();

async function storedCity(visits = CITY) {
  const workspace = scratchFolder();
  const store = await opened(workspace);
  await store.addVisits([visits]);
  await store.history();
  return { store, workspace, file: join(workspace, INDEX_FILE) };
}

const pastOf = (history, user) =>
  history
    .before(Infinity)
    .visitsBy(user)
    .last(Infinity)
    .map(({ atMs, place }) => [atMs, place]);

test("a reader leaves an index for its owner alone, and an added or removed visit leaves that as it is", async () => {
  const { store, file } = await storedCity();
  const { ino, mode } = statSync(file);
  await store.addVisits([[{ ...CITY[0], user: "early", atMs: 5 }]]);
  await store.removeVisit(CITY[1]);
  expect(await store.status()).toMatchObject({ visits: CITY.length, users: 121, from: "1970-01-01T00:00:00.005Z" });
  expect([statSync(file).ino, mode & 0o777]).toEqual([ino, 0o600]);
});

test("an index that is cut short, overwritten or another workspace's is built again", async () => {
  const [{ store, file }, other] = [
    await storedCity(),
    await storedCity(CITY.map((one) => ({ ...one, user: `x${one.user}` }))),
  ];
  const expected = pastOf(new History().add(CITY), "resident-1");
  for (const damage of [
    () => truncateSync(file, 100_000),
    () => truncateSync(file, 0),
    () => writeFileSync(file, Buffer.alloc(4096, "damaged")),
    () => copyFileSync(other.file, file),
  ]) {
    damage();
    expect(pastOf((await store.history()).history, "resident-1")).toEqual(expected);
  }
});

test("forget deletes the index and any draft of one, and the next holds nothing of the user", async () => {
  const { store, workspace, file } = await storedCity();
  copyFileSync(file, `${file}.draft`);
  await store.forget("resident-117");
  expect(readdirSync(workspace).filter((name) => name.startsWith(INDEX_FILE))).toEqual([]);
  await store.history();
  expect([existsSync(file), readFileSync(file).includes("resident-117")]).toEqual([true, false]);
});

test("a question reads a small part of an index, and gets the same with room for only two pages", () => {
  const columns = new Columns().add(CITY);
  const { layout, words } = inMemory(buildIndex(columns, columns.inTimeOrder(), (entry) => entry));
  let bytes = 0;
  function read(target, from) {
    bytes += target.length;
    target.set(words.bytes(0, from, from + target.length));
  }
  const expected = pastOf(new History().add(CITY), "resident-1");
  expect(pastOf(new History([], { layout, words: new Words(layout.words, read) }), "resident-1")).toEqual(expected);
  expect(bytes).toBeLessThan(layout.words);
  const cramped = new Words(layout.words, read, new Int32Array(1024));
  expect(pastOf(new History([], { layout, words: cramped }), "resident-1")).toEqual(expected);
});
