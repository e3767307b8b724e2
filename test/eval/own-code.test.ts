import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { defineTopology } from "../../graphs/topology.ts";
import { rankingOf } from "../../src/domain/decisions.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { fingerprintOf } from "../../src/eval/own-code.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder, scratchPaths } from "../support/scratch.ts";
import { writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];

const AGENT = `
import { BACK } from "./helper.ts";
const echo = {
  name: "echo", description: "", needs: [], uses: [], writes: ["ranking"],
  gather: ({ scene }) => scene.view.visitsBy(scene.query.user).at(-BACK - 0),
  local: (stop) => ({ ranking: { poolSize: 1, outsidePool: 0, unmet: [], lessons: [],
    places: stop ? [{ id: stop.place.id, probability: 1, reasons: [] }] : [] } }),
};
export default { name: "echo", steps: ["echo"], agents: [echo], fit: false, memory: { lessons: 0 } };`;

function project(sources: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(sources)) writeFileSync(join(folder, name), text);
  return (name: string) => join(folder, name);
}

test("an edited helper ends the resuming of eval and sweep, through a file that extends its module too", async () => {
  const own = project({
    "echo.ts": AGENT,
    "helper.ts": "export const BACK = 1;",
    "package.json": '{ "type": "module" }',
    "wrapped.json": '{ "name": "wrapped", "extends": "./echo.ts" }',
  });
  const whither = (...args: string[]) => promisify(execFile)(process.execPath, [CLI, ...args, ...files, "--json"]);
  const commands = [
    ["eval", "--topology", own("echo.ts"), "--out", own("run.jsonl")],
    ["sweep", "--vary", `topology=${own("wrapped.json")}`, "--jobs", "1", "--out", own("runs")],
  ];
  const [before] = await Promise.all(commands.map((command) => whither(...command)));
  writeFileSync(own("helper.ts"), "export const BACK = 2;");
  await Promise.all(commands.map((command) => expect(whither(...command)).rejects.toThrow(/edited.*--overwrite/)));
  const after = await whither(...commands[0]!, "--overwrite");
  expect(JSON.parse(after.stdout).acc1).toBeGreaterThan(JSON.parse(before!.stdout).acc1);
});

test("a fingerprint follows constants and imports, but not comments or the folder", async () => {
  const of = (agent: string, helper: string) =>
    fingerprintOf(project({ "echo.ts": agent, "helper.ts": helper })("echo.ts"));
  const plain = await of(AGENT, "export const BACK = 1;");
  expect(plain).toMatch(/^\w{16}$/);
  expect(await of(`// Stays put.${AGENT}`, "export const BACK: number = 1;")).toBe(plain);
  expect(await of(AGENT.replace("- 0", "- 1"), "export const BACK = 1;")).not.toBe(plain);
  expect(await of(AGENT, "export const BACK = Number(process.env.BACK);")).toBeNull();
});

test("a module that changes under a running program is refused, since Node would run the old one", async () => {
  const own = project({ "echo.ts": AGENT, "helper.ts": "export const BACK = 1;" });
  await fingerprintOf(own("echo.ts"));
  writeFileSync(own("helper.ts"), "export const BACK = 2;");
  await expect(fingerprintOf(own("echo.ts"))).rejects.toThrow("has changed since this process loaded it");
});

test("a topology object is scored anew each time, since its constants cannot be seen", async () => {
  let back = 1;
  const echo = defineAgent({
    name: "echo",
    description: "",
    writes: ["ranking"],
    gather: ({ scene }) => scene.view.visitsBy(scene.query.user).at(-back)!,
    local: ({ place }) => ({ ranking: rankingOf([{ id: place.id, probability: 1, reasons: [] }]) }),
  });
  const topology = defineTopology({ name: "echo", steps: ["echo"], agents: [echo], fit: false });
  const acc1 = async () => (await evaluate({ files, topology }, { out: path("object.jsonl") })).acc1!;
  const before = await acc1();
  back = 2;
  expect(await acc1()).toBeGreaterThan(before);
});
