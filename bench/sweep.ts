// How much faster a sweep is on two cores than on one, through the built CLI. It needs two idle cores and taskset.
// Usage: npm run build && tsx bench/sweep.ts FOLDER-WITH-train-val-test.csv [CASES]

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { hashOf } from "../src/eval/prepared-run.ts";
import type { SweepResult } from "../src/eval/sweep/sweep.ts";
import { CLI } from "../test/support/cli.ts";

const [folder = "../shared/data/nyc", cases = "2000"] = process.argv.slice(2);
const files = ["train.csv", "val.csv", "test.csv"].map((name) => join(folder, name));
const SWEEP = ["--split", "val", "--no-fit", "--limit", cases, "--vary", "peers.count=0,2,5,10", "--json"];

function timed(cores: number) {
  const out = mkdtempSync(join(tmpdir(), "whither-"));
  const command = [process.execPath, CLI, "sweep", ...files, ...SWEEP, "--out", out];
  const startMs = performance.now();
  // Pinned, because one process would otherwise put its compiler and collector on the second core.
  const printed = execFileSync("taskset", ["--cpu-list", `0-${cores - 1}`, ...command], { stdio: "pipe" });
  const seconds = (performance.now() - startMs) / 1000;
  rmSync(out, { recursive: true });
  const { runs }: { runs: SweepResult[] } = JSON.parse(String(printed));
  return { seconds, results: hashOf(runs.map(({ summary }) => ({ ...summary, latencyMs: null }))) };
}

const load = loadavg()[0]!;
const [one, two] = [timed(1), timed(2)];
if (one.results !== two.results) throw new Error("The two sweeps gave different results.");
console.log(`4 runs of ${cases} cases, with the same results on both sides. Load before: ${load.toFixed(1)}.`);
console.log(`One core ${one.seconds.toFixed(1)} s, two cores ${two.seconds.toFixed(1)} s.`);
console.log(`Two are ${(one.seconds / two.seconds).toFixed(2)} times as fast (target: 1.6).`);
