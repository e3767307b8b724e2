import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { getOrCreate } from "../src/collections/tally.ts";
import { CITY_START_MS } from "../src/datasets/generated-city.ts";
import { loadTopology } from "../src/workspace/load-topology.ts";
import { CITY, writeVisits } from "./eval/city.ts";
import { CLI } from "./support/cli.ts";
import { blocksOf, PAGES } from "./support/manual.ts";
import { scratchFolder, scratchPaths } from "./support/scratch.ts";

/** These need a model, a server or data that is not here, or never end. Only their options are checked. */
const NOT_RUN = /--model|studio|mcp|OPENAI_|postgres:|fetch|serve|nyc\/|tokyo\/|data\/|Timeline|log\.csv|--prefix/;

function shell(line, cwd) {
  const script = `set -e; whither() { "$0" "$WHITHER" "$@"; }\n${line}`;
  return promisify(execFile)("bash", ["--norc", "-c", script, process.execPath], {
    cwd,
    env: { PATH: process.env.PATH, WHITHER: CLI },
  });
}

/** What the manual takes its reader to have: the visits of a user 349 in late 2012, imported and fitted. */
const start = scratchPaths()("start");
beforeAll(async () => {
  mkdirSync(start);
  const shiftMs = Date.parse("2012-11-19") - CITY_START_MS;
  const visits = CITY.map(({ user, atMs, ...rest }) => ({
    ...rest,
    user: user.replace("resident-9", "349"),
    atMs: atMs + shiftMs,
  }));
  writeVisits(join(start, "visits.csv"), visits);
  writeFileSync(join(start, "queries.jsonl"), '{"user": "349"}');
  await shell("whither import visits.csv; whither fit", start);
});

const helps = new Map();
async function expectKnownOptions(line) {
  const [, command] = /whither ((?:sid |memory |data )?\w+)/.exec(line);
  const { stdout } = await getOrCreate(helps, command, () => shell(`whither ${command} --help`, start));
  expect(stdout).toContain(`Usage: whither ${command}`);
  for (const [flag] of line.replace(/&& whither.*| #.*/, "").matchAll(/(?<= )--[\w-]+/g)) {
    expect(stdout, line).toMatch(new RegExp(`${flag}[ \n]`));
  }
}

describe.each(PAGES)("%s", (page) => {
  test("its commands run in order, or at least have their options", async () => {
    const folder = scratchFolder();
    cpSync(start, folder, { recursive: true });
    symlinkSync(resolve("examples"), join(folder, "examples"));
    for (const block of blocksOf(page, "sh")) {
      const needsMore = /^export |fetch/m.test(block);
      for (const line of block.split("\n").filter((one) => /^(mkdir .*)?whither /.test(one))) {
        await (needsMore || NOT_RUN.test(line) ? expectKnownOptions(line) : shell(line, folder));
      }
    }
  });

  test("its topologies load, and its links lead somewhere", async () => {
    for (const block of blocksOf(page, "json")) await loadTopology(JSON.parse(block));
    for (const [, path, anchor] of readFileSync(page, "utf8").matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(target), target).toBe(true);
      const heading = new RegExp(`^#+ \`?${anchor.replaceAll("-", "\\W+")}\`?$`, "im");
      if (anchor) expect(readFileSync(target, "utf8"), `${target}#${anchor}`).toMatch(heading);
    }
  });
});
