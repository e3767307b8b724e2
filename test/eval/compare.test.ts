import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compareRuns } from "../../src/eval/compare.ts";
import { describeComparison } from "../../src/eval/comparison-table.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { checkRun } from "../../src/eval/prepared-run.ts";
import { readRunLog } from "../../src/eval/run-log.ts";
import type { SettingsInput } from "../../src/eval/settings.ts";
import { expandSweep } from "../../src/eval/sweep/grid.ts";
import { PRESETS } from "../../src/eval/sweep/presets.ts";
import { sweep } from "../../src/eval/sweep/sweep.ts";
import { sweepTable } from "../../src/eval/sweep/sweep-table.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { scratchPaths } from "../support/scratch.ts";
import { CITY, casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];

async function log(name: string, settings: Partial<SettingsInput> = {}) {
  await evaluate({ files, topology: "markov", ...settings }, { out: path(name) });
  return readRunLog(path(name));
}

describe("compare", () => {
  test("a run differs from itself by exactly nothing, and from a worse one clearly", async () => {
    const comparison = compareRuns([await log("a"), await log("b"), await log("c", { topology: "nearest" })]);
    const [first, same, worse] = comparison.runs;
    expect(same!.differences!.acc1).toEqual({ value: 0, low: 0, high: 0 });
    expect(worse!.differences!.acc1.value).toBeCloseTo(worse!.summary.acc1! - first!.summary.acc1!, 3);
    expect(worse!.differences!.acc1.high).toBeLessThan(0);
    expect(describeComparison(comparison)).toMatch(/nearest .*\]\*[\s\S]*clustered by user \(10 users\)/);
    expect(describeComparison(comparison, "csv").split("\n")).toHaveLength(1 + 3 * 7);
  });

  test("runs are named by what sets them apart", async () => {
    const { runs } = compareRuns([await log("a"), await log("hidden", { time: "hidden" })]);
    expect(runs.map(({ name }) => name)).toEqual(["markov, time given", "markov, time hidden"]);
  });

  test("one person's history is clustered by day", async () => {
    const own = [
      writeVisits(
        path("own.csv"),
        CITY.filter(({ user }) => user === CITY[0]!.user),
      ),
    ];
    expect(compareRuns([await log("own", { files: own })]).clusteredBy).toBe("day");
  });

  test("different cases are refused, with how they differ", async () => {
    const logs = [await log("ten", { limit: 10 }), await log("twelve", { limit: 12 })];
    expect(() => compareRuns(logs)).toThrow(
      /0 of the 10 .* 2 of the 12 .*the first: user resident.*limit is 10 against 12/,
    );
  });

  test("an unfinished, damaged or foreign file is refused", async () => {
    await log("a");
    const lines = readFileSync(path("a"), "utf8").split("\n");
    const compared = async (text: string[]) => {
      writeFileSync(path("odd"), text.join("\n"));
      return compareRuns([await readRunLog(path("odd"))]);
    };
    await expect(compared(lines.slice(0, 6))).rejects.toThrow(/holds 5 of its .* again to finish/);
    await expect(compared(lines.with(3, "{}"))).rejects.toThrow("Line 4");
    await expect(compared(["user,place"])).rejects.toThrow("is not a run log");
  });
});

describe("sweep", () => {
  test("dimensions multiply, and a key is a setting or else an option", () => {
    const runs = expandSweep({ files }, ["memory=off,online", "memory.lessons=1,4"].map(dimensionOf));
    expect(runs).toHaveLength(4);
    expect(runs[1]).toEqual({
      names: ["memory=off", "memory.lessons=4"],
      file: "memory=off_memory.lessons=4.jsonl",
      settings: {
        files,
        memory: "off",
        topology: { name: "memory.lessons=4", extends: "full", memory: { lessons: 4 } },
      },
    });
  });

  test("logs stay in the folder, and apart", () => {
    const runs = expandSweep({ files }, [[{ name: "../a" }, { name: "../A" }]]);
    expect(runs.map(({ file }) => file)).toEqual(["_._a.jsonl", "_._A~1.jsonl"]);
  });

  test.each(Object.keys(PRESETS))("every run of the preset %s is valid", async (name) => {
    const checked = await Promise.all(
      expandSweep({ files }, [PRESETS[name]!]).map(({ settings }) => checkRun(settings)),
    );
    expect(checked.map(({ topology }) => topology.name)).toEqual(PRESETS[name]!.map((variant) => variant.name));
  });

  test("a bad option is refused before anything runs", async () => {
    const runs = expandSweep({ files }, [dimensionOf("peers.count=1,-1")]);
    await expect(sweep(runs, { out: path("refused") })).rejects.toThrow('"peers.count"');
    expect(readdirSync(path(""))).not.toContain("refused");
  });

  test("two processes share one fit, and give what eval gives", async () => {
    const runs = expandSweep({ files, limit: 15 }, ["split=val,test", "peers.count=0,5"].map(dimensionOf));
    const results = await sweep(runs, { out: path("swept"), jobs: 2 });
    expect(readdirSync(path("swept/fits"))).toHaveLength(1);
    await evaluate({ files, limit: 15 }, { out: path("alone") });
    expect(casesIn(results[3]!.path)).toEqual(casesIn(path("alone")));
    const { header, rows } = sweepTable(results);
    expect([header[1], rows.map(([name]) => name)]).toEqual([
      "split=val (every-visit, val, n = 15)",
      ["peers.count=0", "peers.count=5"],
    ]);
  });

  test("one run's failure is named, and the others finish", async () => {
    const runs = expandSweep({ files, topology: "markov" }, [
      [{ name: "lost", files: [path("absent.csv")] }, { name: "fine" }],
    ]);
    await expect(sweep(runs, { out: path("failed"), jobs: 2 })).rejects.toThrow(
      /1 of 2 runs failed, first "lost": There is no file/,
    );
    expect(readFileSync(path("failed/fine.jsonl"), "utf8")).toContain('"type":"summary"');
  });
});
