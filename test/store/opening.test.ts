import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { DATABASE_FILE } from "../../src/store/sqlite-file.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { visit } from "./samples.ts";

/** Root may read and write anything, so it gives that up at the moment when the workspace is first looked at. */
const AS_ORDINARY_USER = `const fs = require("node:fs");
new (require(${JSON.stringify(resolve("node_modules/better-sqlite3"))}))(":memory:");
const { accessSync } = fs;
fs.accessSync = (...given) => (process.getuid() === 0 && process.setuid("nobody"), accessSync(...given));`;

function whither(args, cwd = process.cwd(), before = []) {
  const env = { ...process.env, WHITHER_WORKSPACE: undefined };
  const { status, stdout, stderr } = spawnSync(process.execPath, [...before, CLI, ...args], {
    cwd,
    env,
    encoding: "utf8",
  });
  return { status, text: stdout + stderr };
}

test("observe makes a workspace at the default path and in an empty folder, but not in a mistyped one", () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "volume"));
  const observe = (...where) =>
    whither(["observe", "--user", "a", "--place", "p", "--at", "2024-01-01", ...where], folder);
  expect(observe("--workspace", "typo")).toMatchObject({ status: 1, text: expect.stringContaining("no workspace") });
  expect([observe().status, observe("--workspace", "volume").status]).toEqual([0, 0]);
  expect(readdirSync(folder).sort()).toEqual([".whither", "volume"]);
});

test("a read-only workspace is exported untouched, and an unreadable one is called that", async () => {
  const [workspace, preload] = [scratchFolder(), join(scratchFolder(), "preload.cjs")];
  const store = await openStore(workspace);
  await store.addVisits([[visit("a", "pier", 1e12)]]);
  await store.close();
  writeFileSync(preload, AS_ORDINARY_USER);
  const run = (...args) => whither([...args, "--workspace", workspace], undefined, ["--require", preload]);
  chmodSync(join(workspace, DATABASE_FILE), 0o444);
  chmodSync(workspace, 0o555);
  onTestFinished(() => chmodSync(workspace, 0o700));
  expect(run("export")).toMatchObject({ status: 0, text: expect.stringContaining("a,pier,2001") });
  expect(run("forget", "--user", "a")).toMatchObject({ status: 1, text: expect.stringContaining("is read-only") });
  expect(existsSync(join(workspace, `${DATABASE_FILE}-shm`))).toBe(false);
  chmodSync(workspace, 0);
  expect(run("status")).toMatchObject({ status: 1, text: expect.stringContaining("is unreadable") });
});
