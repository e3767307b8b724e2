import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import Sqlite from "better-sqlite3";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { importFiles } from "../../src/import/import-files.ts";
import { openStore, withStore } from "../../src/store/open.ts";
import { DATABASE_FILE } from "../../src/store/sqlite-file.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchFolder } from "../support/scratch.ts";
import { allVisits, visit } from "./samples.ts";

/** WHITHER_KILLS=50 is the full trial. */
const KILLS = Number(process.env.WHITHER_KILLS ?? 3);
const VISITS_OF = { import: 300, observe: 1 };

/** A workspace with a little history, and a way to run writer.ts on it. */
async function trial() {
  const folder = scratchFolder();
  const workspace = join(folder, "workspace");
  const script = join(folder, "writer.mjs");
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  buildSync({
    entryPoints: ["test/store/writer.ts"],
    outfile: script,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  const store = await openStore(workspace);
  await store.addVisits([
    Array.from({ length: 60 }, (_, at) => visit(`u${at % 3}`, `p${(at * at) % 7}`, 1.6e12 + at * 7_200_000)),
  ]);
  await store.close();
  const acknowledged = new Map();

  async function run(job, name, rounds, killAfterMs = undefined) {
    const child = spawn(process.execPath, [script, workspace, folder, job, name, rounds], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const closed = once(child, "close");
    let begun = 0;
    for await (const line of createInterface(child.stdout)) {
      const [word, user, count] = line.split(" ");
      if (word === "done" && count !== "0") acknowledged.set(user, Number(count));
      // From the second round on the code is loaded, so the kill lands among writes.
      if (word === "begin" && ++begun === 2 && killAfterMs !== undefined)
        setTimeout(() => child.kill("SIGKILL"), killAfterMs);
    }
    expect(await closed).toEqual(killAfterMs === undefined ? [0, null] : [null, "SIGKILL"]);
  }

  async function expectSound() {
    const counts = new Map();
    for (const { user } of await withStore(workspace, allVisits)) counts.set(user, (counts.get(user) ?? 0) + 1);
    expect([...acknowledged].filter(([user, count]) => counts.get(user) !== count)).toEqual([]);
    // What was not acknowledged is there whole or not at all.
    expect([...counts].filter(([user, count]) => count !== (VISITS_OF[user.split("-")[0]] ?? 20))).toEqual([]);
    const db = new Sqlite(join(workspace, DATABASE_FILE));
    expect(db.pragma("integrity_check", { simple: true })).toBe("ok");
    db.close();
  }
  return { workspace, acknowledged, run, expectSound };
}

test("kills during import, observe and fit lose no acknowledged visit", { timeout: KILLS * 60_000 }, async () => {
  const { workspace, acknowledged, run, expectSound } = await trial();
  const random = seededRandom(6);
  for (let kill = 0; kill < KILLS; kill++) {
    const job = ["import", "observe", "fit"][kill % 3];
    await run(job, `k${kill}`, 1e6, random() * (job === "fit" ? 400 : 60));
    // The log's index is the only one outside the database. It is deleted, or damaged, or left.
    const index = join(workspace, `${DATABASE_FILE}-shm`);
    if (kill % 4 === 0) rmSync(index);
    if (kill % 4 === 1) writeFileSync(index, Buffer.alloc(32_768, "damaged"));
    await expectSound();
  }
  expect(acknowledged.size).toBeGreaterThanOrEqual((KILLS * 2) / 3);
  const whither = await Whither.open({ workspace });
  expect((await whither.predict({ user: "u1" })).historyLength).toBe(20);
  await whither.close();
});

test("two processes that write at once both get everything in", async () => {
  const { acknowledged, run, expectSound } = await trial();
  await Promise.all([run("import", "a", 20), run("observe", "b", 20)]);
  expect(acknowledged.size).toBe(40);
  await expectSound();
});

test("a full disk fails the import with the remedy, and keeps what was there", async () => {
  const workspace = scratchFolder();
  const store = await openStore(workspace);
  await store.addVisits([[visit("a", "p", 1)]]);
  const file = join(workspace, "large.csv");
  writeFileSync(file, `user,place,time\n${Array.from({ length: 20_000 }, (_, at) => `b,p,${1.5e9 + at}\n`).join("")}`);
  // At this limit SQLite fails as it does when the disk has no room. The saver shares the store's connection.
  store.checkpointer.inner.db.pragma("max_page_count = 60");
  await expect(importFiles(store, [file])).rejects.toThrow(/disk is full.*Free some space/);
  await store.addVisits([[visit("a", "p", 2)]]);
  await store.close();
  expect(await withStore(workspace, allVisits)).toEqual([visit("a", "p", 1), visit("a", "p", 2)]);
});

test("a workspace's files are for their owner alone", async () => {
  const workspace = join(scratchFolder(), "new");
  const store = await openStore(workspace);
  await store.addVisits([[visit("a", "p", 1)]]);
  const modes = [".", ...readdirSync(workspace)].map((name) => statSync(join(workspace, name)).mode & 0o777);
  await store.close();
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test("a workspace from a newer version is refused untouched, and a damaged one with the cause", async () => {
  const workspace = join(scratchFolder(), "newer");
  mkdirSync(workspace);
  const file = join(workspace, DATABASE_FILE);
  new Sqlite(file).exec("create table workspace (format); insert into workspace values (99)").close();
  const before = readFileSync(file);
  await expect(openStore(workspace)).rejects.toThrow(/format 99.*Upgrade/);
  expect([readdirSync(workspace), readFileSync(file).equals(before)]).toEqual([[DATABASE_FILE], true]);
  writeFileSync(file, Buffer.alloc(8192, "damaged"));
  await expect(openStore(workspace)).rejects.toThrow(/is damaged/);
  await expect(openStore(file)).rejects.toThrow(/cannot hold a workspace/);
});
