import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { tokenBudget } from "../../src/chat/budget.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { ModelClients } from "../../src/eval/model-clients.ts";
import { verdictOf } from "../../src/eval/search/describe.ts";
import { search } from "../../src/eval/search/search.ts";
import { expandSweep } from "../../src/eval/sweep/grid.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { CLI } from "../support/cli.ts";
import { scratchPaths } from "../support/scratch.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { cityOver, writeVisits } from "./city.ts";

const path = scratchPaths();
const city = cityOver(42);
const files = [writeVisits(path("city.csv"), city)];
const BASELINES = "topology=popular,nearest,markov,time-aware";

const found = (out: string, vary: string[], base = {}, options = {}) =>
  search({ files, fit: false, topology: "popular", ...base }, vary.map(dimensionOf), {
    out: path(out),
    jobs: 1,
    ...options,
  });
const figuresOf = ({ best, finalists, race, predictions }) => ({ best: best.name, finalists, race, predictions });

describe("--vary", () => {
  test("a value may hold commas or JSON", () => {
    const optionsOf = (text: string) => dimensionOf(text).map(({ options }) => options);
    expect(optionsOf(`prompts.intention="Short, please",Don't ramble`)).toEqual([
      { prompts: { intention: "Short, please" } },
      { prompts: { intention: "Don't ramble" } },
    ]);
    expect(optionsOf('planner={"categories":1,"similarTrips":0},{}')).toEqual([
      { planner: { categories: 1, similarTrips: 0 } },
      { planner: {} },
    ]);
    expect(optionsOf("models.intention=small,large")[1]).toEqual({ models: { intention: "large" } });
    expect(dimensionOf("models.model=small")[0]).toMatchObject({ models: { model: "small" } });
    expect(dimensionOf('topology={"name":"pair","steps":["markov","time-aware"]}')[0].name).toBe("pair");
    expect(() => dimensionOf('planner={"categories":1,2')).toThrow("begins like JSON");
  });

  test("the steps that each dimension takes out add up", () => {
    const dimensions = ["steps.profiler=in,out", 'without=none,["intention","reflector"]'].map(dimensionOf);
    expect(expandSweep({ files }, dimensions).map(({ settings }) => settings.topology.without)).toEqual([
      [],
      ["intention", "reflector"],
      ["profiler"],
      ["profiler", "intention", "reflector"],
    ]);
    expect(() => dimensionOf("steps.profiler=yes")).toThrow("in,out");
  });
});

test("the command finds a better topology, which --topology takes from another folder", async () => {
  writeFileSync(path("mine.json"), '{ "name": "mine", "extends": "time-aware" }');
  const args = ["search", "city.csv", "--topology", "popular", "--vary", "topology=nearest,mine.json", "--out", "cli"];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [CLI, ...args, "--json"], { cwd: path("") });
  const result = JSON.parse(stdout);
  expect(result).toMatchObject({ beatsStart: true, best: { name: "mine.json" }, data: { visits: city.length } });
  expect(stderr).toContain("Racing 3 candidates");
  const scores = readFileSync(path("cli/scores.jsonl"), "utf8").trim().split("\n");
  expect(scores).toHaveLength(1 + result.predictions);
  const acc1 = async (topology: string) => (await evaluate({ files, topology })).acc1;
  expect(await acc1(path("cli/best.json"))).toBe(await acc1("time-aware"));
});

test("the test split has no say", async () => {
  const cut = Math.ceil(city.length * 0.9);
  const changed = city.map((visit, at) => (at < cut ? visit : { ...visit, place: city[0]!.place }));
  const other = await found("changed", [BASELINES], { files: [writeVisits(path("changed.csv"), changed)] });
  expect(figuresOf(other)).toEqual(figuresOf(await found("plain", [BASELINES])));
});

test("a search that was cut anywhere resumes to the same result", async () => {
  const whole = await found("cut", [BASELINES]);
  const scores = readFileSync(path("cut/scores.jsonl"), "utf8");
  writeFileSync(path("cut/scores.jsonl"), scores.slice(0, scores.length * 0.6));
  const resumed = await found("cut", [BASELINES]);
  expect(figuresOf(resumed)).toEqual(figuresOf(whole));
  expect(resumed.resumed / resumed.predictions).toBeCloseTo(0.6, 1);
});

test("among identical candidates it claims no gain", async () => {
  const result = await found("same", ["peers.count=0,1,2"], { topology: "markov" });
  expect(result).toMatchObject({ beatsStart: false, best: { isStart: true, difference: { value: 0 } } });
  expect(verdictOf(result)).toMatch(/^Nothing beats the starting point, markov/);
});

test("a combination that is no topology is left out, but a variant that never is one is refused", async () => {
  const base = { topology: { name: "two", steps: ["popular", "markov"], fit: false } };
  const { candidates, skipped } = await found("skips", ["steps.popular=in,out", "steps.markov=in,out"], base);
  expect([candidates, skipped.map(({ name }) => name)]).toEqual([3, ["steps.popular=out steps.markov=out"]]);
  await expect(found("typo", ["steps.popluar=in,out"], base)).rejects.toThrow("without");
});

test.each([
  ["split=val,test", "never touches the test split"],
  ["memory=off,online", "cannot be online"],
  ["time=given,hidden", "other questions"],
])("%s is refused before anything is written", async (vary, cause) => {
  await expect(found("refused", [vary])).rejects.toThrow(cause);
  expect(existsSync(path("refused"))).toBe(false);
});

test("it writes over neither a user's best.json nor its own starting point", async () => {
  await found("again", [BASELINES]);
  const topology = path("again/best.json");
  await expect(found("again", [BASELINES], { topology }, { overwrite: true })).rejects.toThrow("input files");
  writeFileSync(topology, '{ "name": "mine" }');
  await expect(found("again", [BASELINES])).rejects.toThrow("--overwrite");
});

describe("with a chat model", async () => {
  const server = await startScriptedServer(scriptedModel());
  afterAll(() => server.close());
  const models = { model: "scripted", baseUrl: server.url, streamTokens: false };
  const base = { topology: "zhmf", limit: 20, models };

  test("a spent budget resumes, and no reply is paid for twice", async () => {
    const searched = (out: string, tokens: number) => {
      const clients = new ModelClients(path(`${out}-workspace`), { budget: tokenBudget(tokens) });
      return found(out, ["planner.recentVisits=2,4"], base, clients).finally(() => clients.close());
    };
    const whole = await searched("rich", Infinity);
    const { tokens } = server;
    await expect(searched("poor", tokens / 2)).rejects.toThrow("budget");
    expect(figuresOf(await searched("poor", tokens))).toEqual(figuresOf(whole));
    expect(server.tokens).toBe(2 * tokens);
  });

  test("it varies a step's threshold and model, and prices each candidate", async () => {
    const steps = ["markov", { id: "ask", agent: "analyst", when: { confidence: { below: 1 } } }];
    const prices = { small: { input: 1, output: 1 }, large: { input: 10, output: 10 } };
    const priced = {
      limit: 20,
      topology: { name: "gate", steps, fit: false },
      models: { baseUrl: server.url, prices },
    };
    const vary = ["steps.ask.when.confidence.below=0,1", "steps.ask.options.model=small,large"];
    const { race, costUnit } = await found("priced", vary, priced, { predictions: 200 });
    const perMillion = race.map(({ cost }) => cost.usd && Math.round((cost.usd / cost.tokens) * 1e6));
    expect([costUnit, perMillion]).toEqual(["usd", [0, 0, 0, 1, 10]]);
  });

  test("a cap on tokens gives the best within it, and one on dollars needs prices", async () => {
    const result = await found("capped", ["topology=time-aware"], base, { caps: { tokens: 10 } });
    expect(result).toMatchObject({ best: { name: "time-aware" }, costUnit: "tokens" });
    expect(verdictOf(result)).toMatch(/over the cap|beats the starting point, zhmf, by/);
    await expect(found("usd", ["topology=markov"], base, { caps: { usd: 1 } })).rejects.toThrow("--price scripted=");
  });
});

test("a cap on time times every candidate, and says so when none meets it", async () => {
  const { race } = await found("timed", [BASELINES], {}, { caps: { ms: 10_000 } });
  expect(race.every(({ cost }) => cost.ms! > 0)).toBe(true);
  await expect(found("timed", [BASELINES], {}, { caps: { ms: 0 } })).rejects.toThrow("No candidate stayed within");
});
