import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { rankingOf } from "../../src/domain/decisions.ts";
import { WhitherError } from "../../src/domain/errors.ts";
import type { CaseLine } from "../../src/eval/case-line.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { folderCache, trainFor } from "../../src/eval/fitting.ts";
import { prepareRun } from "../../src/eval/prepared-run.ts";
import { localScorer } from "../../src/eval/scoring.ts";
import type { SettingsInput } from "../../src/eval/settings.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchPaths } from "../support/scratch.ts";
import { CITY, casesIn, cityOver, writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];
const SHIPPED = { files, fit: false, limit: 40 };
const UNTRAINED = { fitted: [], lessons: [] };

let logs = 0;
async function run(settings: Partial<SettingsInput>) {
  const out = path(`${logs++}.jsonl`);
  const summary = await evaluate({ ...SHIPPED, ...settings }, { out });
  return { out, summary, cases: casesIn(out) };
}

async function scored(run, { earlier = [], ...options } = {}) {
  const assignments = [...run.cases.keys()].slice(earlier.length).map((index) => ({ index, runs: [0] }));
  const all: CaseLine[] = [];
  for await (const [, line] of localScorer([{ run, training: UNTRAINED, earlier }], options)(assignments)) {
    all.push({ ...line, elapsedMs: 0, steps: 0 });
  }
  return all;
}

const placesOf = (cases: Pick<CaseLine, "places">[]) => cases.map(({ places }) => places);

test("with no memory, a case gets what predict gives on the same visits", async () => {
  const { cases } = await run({ memory: "off", limit: 10 });
  const whither = await Whither.open({ workspace: ":memory:" });
  await whither.import(files);
  for (const { user, at, places } of cases) {
    const { places: expected } = await whither.preview({ user, at, top: 20 });
    expect(places).toEqual(
      expected.map(({ id, probability }) => ({ id, probability: Number(probability.toFixed(5)) })),
    );
  }
  await whither.close();
});

test("online memory moves later cases, and frozen memory learns nothing", async () => {
  const [online, frozen] = [await run({}), await run({ memory: "frozen" })];
  expect(online.cases[0]!.places).toEqual(frozen.cases[0]!.places);
  expect(placesOf(online.cases)).not.toEqual(placesOf(frozen.cases));
  expect(frozen.cases.flatMap(({ learned }) => learned)).toEqual([]);
});

describe("no future", () => {
  test("what is fitted does not change when every later visit does", async () => {
    const city = cityOver(28).slice(0, 850);
    const cut = 680;
    const changed = city.map((visit, at) => (at < cut ? visit : { ...visit, place: `elsewhere-${at % 7}` }));
    const stages: string[] = [];
    const trained = async (file: string) =>
      trainFor(await prepareRun({ files: [file] }), { progress: (stage) => stages.push(stage) });
    const training = await trained(writeVisits(path("long.csv"), city));
    expect(training.fitted[0]!.reachMs).toBeLessThan(city[cut]!.atMs);
    expect(stages).toContain("training");
    expect(training.lessons.length).toBeGreaterThan(0);
    expect(await trained(writeVisits(path("changed.csv"), changed))).toEqual(training);
  });

  test("with the time hidden, moving the target's time changes nothing", async () => {
    const last = CITY.at(-1)!;
    const moved = writeVisits(path("moved.csv"), CITY.with(-1, { ...last, atMs: last.atMs + 9 * 3_600_000 }));
    const lastOf = async (settings: Partial<SettingsInput>) =>
      (await run({ ...settings, limit: undefined })).cases.at(-1)!.places;
    expect(await lastOf({ files: [moved], time: "hidden" })).toEqual(await lastOf({ time: "hidden" }));
    expect(await lastOf({ files: [moved], topology: "time-aware" })).not.toEqual(
      await lastOf({ topology: "time-aware" }),
    );
  });

  test("a workspace's model is refused if it has seen the cases, and is never written to", async () => {
    const whither = await Whither.open({ workspace: path("workspace") });
    await whither.import(files);
    await whither.fit({ until: "2024-01-05" });
    const before = await whither.store.revision();
    await run({ fitted: path("workspace"), limit: 5 });
    expect(await whither.store.revision()).toEqual(before);
    await whither.store.saveFitted([{ kind: "local", reachMs: CITY.at(-1)!.atMs, data: {} }]);
    await expect(run({ fitted: path("workspace") })).rejects.toThrow(/past the first case.*--until/);
    await whither.close();
  });
});

describe("resuming", () => {
  test.each([1, 4])("a log cut anywhere ends the same, with lesson lag %i", async (lessonLag) => {
    const { out, cases, summary } = await run({ lessonLag });
    const whole = readFileSync(out, "utf8").replaceAll("\n", lessonLag === 1 ? "\n" : "\r\n");
    const lineEnd = whole.indexOf("\n", whole.length / 2);
    for (const length of [whole.indexOf("\n") + 9, lineEnd, lineEnd + 1, whole.length]) {
      writeFileSync(out, whole.slice(0, length));
      const resumed = await evaluate({ ...SHIPPED, lessonLag }, { out });
      expect(casesIn(out)).toEqual(cases);
      expect({ ...resumed, latencyMs: null }).toEqual({ ...summary, latencyMs: null });
    }
  });

  test("a changed header is refused, and so is any other file, unless overwriting is asked for", async () => {
    const { out, cases } = await run({ topology: "markov" });
    const again = (settings: Partial<SettingsInput>, options = {}) =>
      evaluate({ ...SHIPPED, topology: "markov", ...settings }, { out, ...options });
    await expect(again({ time: "hidden" })).rejects.toThrow('time is "given" against "hidden"');
    await expect(again({ files: [writeVisits(path("less.csv"), CITY.slice(1))] })).rejects.toThrow("hashes.data");
    await expect(again({}, { out: path("less.csv") })).rejects.toThrow(/not a run log.*--overwrite/);
    await expect(again({}, { out: files[0], overwrite: true })).rejects.toThrow("is one of the input files");
    expect(casesIn(out)).toEqual(cases);
    expect((await again({ limit: 3 }, { overwrite: true })).n).toBe(3);
  });

  test("a kept fit gives what a fresh one does", async () => {
    const cache = folderCache(path("fits"));
    const stages: string[] = [];
    await evaluate({ files, limit: 20 }, { out: path("fresh.jsonl"), cache });
    await evaluate({ files, limit: 20 }, { out: path("kept.jsonl"), cache, progress: (stage) => stages.push(stage) });
    expect(new Set(stages)).toEqual(new Set(["scoring"]));
    expect(casesIn(path("kept.jsonl"))).toEqual(casesIn(path("fresh.jsonl")));
  });
});

describe("scoring ranges", () => {
  test("they join up", async () => {
    const run = await prepareRun(SHIPPED);
    const whole = await scored(run);
    expect(await scored(run, { earlier: whole.slice(0, 25) })).toEqual(whole.slice(25));
  });

  test("cases in flight together give the same lines, whichever ends first", async () => {
    const run = await prepareRun({ ...SHIPPED, lessonLag: 6 });
    let calls = 0;
    const dawdler = defineAgent({
      name: "dawdler",
      description: "",
      writes: [],
      gather: () => sleep((calls++ * 37) % 23),
      local: () => ({}),
    });
    const slow = {
      ...run,
      topology: { ...run.topology, steps: ["dawdler", ...run.topology.steps], agents: [dawdler] },
    };
    expect(await scored(slow, { concurrency: 16 })).toEqual(await scored(run));
  });

  test("an agent's error is a miss, but a spent budget stops the run", async () => {
    const run = await prepareRun({ ...SHIPPED, topology: "markov", limit: 4 });
    const failing = (error: Error) => {
      let calls = 0;
      const gather = () => (++calls % 2 ? undefined : Promise.reject(error));
      const agent = defineAgent({
        name: "markov",
        description: "",
        writes: ["ranking"],
        gather,
        local: () => ({ ranking: rankingOf([]) }),
      });
      return scored({ ...run, topology: { ...run.topology, agents: [agent] } });
    };
    expect((await failing(new Error("broke"))).map(({ error }) => error)).toEqual([null, "broke", null, "broke"]);
    await expect(failing(new WhitherError("budget-spent", "Spent.", "Add more."))).rejects.toThrow("Spent.");
  });
});

test("a protocol that leaves no case says what it dropped", async () => {
  const few = [writeVisits(path("few.csv"), CITY.slice(0, 20))];
  await expect(run({ files: few, protocol: "trip-end" })).rejects.toThrow(
    /20 visits to places with under 10.*every-visit/,
  );
});
