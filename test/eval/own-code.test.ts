import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { BASELINES } from "../../agents/baselines.ts";
import { agentNode, openNode, reportNode } from "../../graphs/nodes.ts";
import { outputSchema, stateSchema } from "../../graphs/state.ts";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { rankingOf } from "../../src/domain/decisions.ts";
import { queryInputSchema } from "../../src/domain/query.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { fingerprintOf } from "../../src/eval/own-code.ts";
import { expandSweep } from "../../src/eval/sweep/grid.ts";
import { sweep } from "../../src/eval/sweep/sweep.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder, scratchPaths } from "../support/scratch.ts";
import { writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];

const AGENT = `
import { BACK } from "./helper.ts";
import { defineAgent } from ${JSON.stringify(resolve("agents/agent.ts"))};
const echo = defineAgent({
  name: "echo", description: "", writes: ["ranking"],
  gather: ({ scene }) => scene.view.visitsBy(scene.query.user).at(-BACK - 0),
  local: (stop) => ({ ranking: { poolSize: 1, outsidePool: 0, unmet: [], lessons: [],
    places: stop ? [{ id: stop.place.id, probability: 1, reasons: [] }] : [] } }),
});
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

test("so is a run with a model object", async () => {
  const tokens = async (reply: string) => {
    const models = { model: new FakeListChatModel({ responses: [reply] }), repairs: 0 };
    const settings = { files, topology: "zhmf", fit: false, limit: 2, memory: "off", models };
    return (await evaluate(settings, { out: path("model.jsonl") })).tokens;
  };
  const terse = await tokens("No.");
  expect(await tokens("No, and no again. ".repeat(9))).toBeGreaterThan(terse);
});

test("and a hand-wired graph, which a sweep can vary too", async () => {
  let agent = BASELINES.find(({ name }) => name === "popular")!;
  const wired = (services) =>
    new StateGraph({ state: stateSchema, input: queryInputSchema, output: outputSchema })
      .addSequence({
        open: openNode(services),
        rank: agentNode(agent, topologyOf("full"), services),
        report: reportNode("wired", services),
      })
      .addEdge(START, "open");
  const acc1 = async (topology) => (await evaluate({ files, topology, fit: false })).acc1;
  const swept = async () => {
    const runs = expandSweep({ files, topology: wired, fit: false }, [dimensionOf("memory.lessons=0,1")]);
    return (await sweep(runs, { out: path("wired") })).map(({ summary }) => summary.acc1);
  };
  expect(await swept()).toEqual(Array(2).fill(await acc1("popular")));
  agent = BASELINES.find(({ name }) => name === "markov")!;
  expect(await swept()).toEqual(Array(2).fill(await acc1("markov")));
  expect(await acc1(wired)).toBe(await acc1("markov"));
});
