import {
  chmodSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openGrowingOutput, writeOutput, writeOutputFolder } from "../../src/output/write.ts";
import { openStore } from "../../src/store/open.ts";
import { scratchFolder } from "../support/scratch.ts";

const kind = { name: "a list", opening: /^list\n/ };
const read = (path) => readFileSync(path, "utf8");

function scratch(files = {}) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries<string>(files)) writeFileSync(join(folder, name), text);
  return (name = "") => join(folder, name);
}

test("an earlier output is replaced, privately and through a link, and any other file needs overwrite", async () => {
  const at = scratch({ earlier: "list\n1", empty: "", other: "mine" });
  chmodSync(at("earlier"), 0o644);
  symlinkSync(at("earlier"), at("link"));
  for (const name of ["link", "empty", "new"]) await writeOutput(at(name), "list\n2", { kind });
  for (const name of ["earlier", "empty", "new"]) {
    expect([read(at(name)), statSync(at(name)).mode & 0o777]).toEqual(["list\n2", 0o600]);
  }
  await expect(writeOutput(at("other"), "list\n", { kind })).rejects.toThrow(/is not a list.*--overwrite/);
  expect(read(at("other"))).toBe("mine");
  await writeOutput(at("other"), "list\n", { kind, overwrite: true });
  expect(read(at("other"))).toBe("list\n");
});

test("no database or input is written over, under any name", async () => {
  const at = scratch({ "in.csv": "list\n" });
  await (await openStore(at("ws"))).close();
  mkdirSync(at("data"));
  writeFileSync(at("data/a.csv"), "mine");
  linkSync(at("ws/whither.db"), at("hard"));
  symlinkSync("ws/whither.db", at("soft"));
  symlinkSync("ws/whither.db-wal", at("dangling"));
  linkSync(at("in.csv"), at("hard.csv"));
  symlinkSync("data", at("shortcut"));
  const options = { kind, overwrite: true, inputs: [at("in.csv"), at("data"), "full", undefined] };
  for (const name of ["ws/whither.db", "ws/whither.db-wal", "hard", "soft", "dangling"]) {
    await expect(writeOutput(at(name), "", options)).rejects.toThrow("is a database");
    expect(() => openGrowingOutput(at(name), "", options)).toThrow("is a database");
  }
  for (const name of ["in.csv", "hard.csv", "shortcut/a.csv"]) {
    await expect(writeOutput(at(name), "", options)).rejects.toThrow("is one of the input files");
  }
});

test("a write that fails leaves the earlier file, and no draft", async () => {
  const at = scratch({ out: "list\n1" });
  async function* failing() {
    yield "list\n";
    throw new Error("cut short");
  }
  await expect(writeOutput(at("out"), failing(), { kind })).rejects.toThrow("cut short");
  expect([readdirSync(at()), read(at("out"))]).toEqual([["out"], "list\n1"]);
});

test("a folder, a missing folder and a full disk are named in words", async () => {
  const at = scratch({ file: "" });
  const messageFor = (path) => writeOutput(path, "list\n", { kind }).catch(({ message }) => message);
  expect(await messageFor(at())).toMatch(/is a folder/);
  expect(await messageFor(at("no/such/out"))).toMatch(/The folder .*such does not exist/);
  expect(await messageFor(at("file/out"))).toMatch(/could not be written: not a directory/);
  if (process.platform === "linux") expect(await messageFor("/dev/full")).toMatch(/no space left.*Free some space/);
});

test("a growing output starts whole and then shows each line", () => {
  const at = scratch({ log: "list\nold\n" });
  const log = openGrowingOutput(at("log"), "list\n", { kind });
  log.append("1\n");
  expect(read(at("log"))).toBe("list\n1\n");
  log.close();
});

test("a folder replaces its own kind, and leaves other files alone", async () => {
  const at = scratch({ notes: "mine" });
  const write = (path, text, overwrite = false) =>
    writeOutputFolder(path, (draft) => writeFile(join(draft, "index"), text), { kind, marker: "index", overwrite });
  await write(at("out"), "list\n1");
  await write(at("out"), "list\n2");
  expect([readdirSync(at("out")), read(at("out/index"))]).toEqual([["index"], "list\n2"]);
  await expect(write(at(), "list\n")).rejects.toThrow(/not empty.*--overwrite/);
  await write(at(), "list\n", true);
  expect(readdirSync(at())).toEqual(["index", "notes", "out"]);
  await expect(write(at("notes"), "list\n", true)).rejects.toThrow("is a file");
  await (await openStore(at("ws"))).close();
  await expect(write(at("ws"), "list\n", true)).rejects.toThrow("is a database");
});
