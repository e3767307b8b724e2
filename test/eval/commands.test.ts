import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { evaluate } from "../../src/eval/evaluate.ts";
import { CLI } from "../support/cli.ts";
import { scratchPaths } from "../support/scratch.ts";
import { casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const city = writeVisits(path("city.csv"));
const whither = (...args: string[]) => promisify(execFile)(process.execPath, [CLI, ...args]);

/** The process kills itself, as a kill from outside could arrive after the last case. */
const DIE_MIDWAY = `process.stderr.write = (text) => /scoring \\d\\d/.test(text) && process.kill(process.pid, "SIGKILL")`;

test("a killed eval resumes to the same result, and makes no workspace", async () => {
  const [killed, whole, topology] = [path("killed.jsonl"), path("whole.jsonl"), "examples/custom-agent.ts"];
  const args = ["eval", city, "--topology", topology, "--no-fit", "--workspace", path("workspace"), "--out", killed];
  const child = spawn(process.execPath, [
    "--import",
    `data:text/javascript,${encodeURIComponent(DIE_MIDWAY)}`,
    CLI,
    ...args,
  ]);
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  expect(readFileSync(killed, "utf8")).not.toContain('"type":"summary"');

  const { stdout, stderr } = await whither(...args, "--json");
  const { n, acc1, mrr20 } = await evaluate({ files: [city], topology, fit: false }, { out: whole });
  expect(stderr).toMatch(/holds \d\d of \d\d cases/);
  expect(JSON.parse(stdout)).toMatchObject({ topology: "with-last-week", n, acc1, mrr20 });
  expect(casesIn(killed)).toEqual(casesIn(whole));
  expect(existsSync(path("workspace"))).toBe(false);
});
