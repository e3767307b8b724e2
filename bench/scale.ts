// What a large workspace costs beside New York, as ratios from one run. Times are CPU time, so load matters little.
// Usage: npm run build && tsx bench/scale.ts FOLDER-WITH-nyc-AND-cases [10x|100x] [--batch 2000]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openStore } from "../src/store/open.ts";
import { Whither } from "../src/workspace/whither.ts";
import { CLI } from "../test/support/cli.ts";
import { workloadsIn } from "./workloads.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { batch: { type: "string", default: "2000" } },
});
const [data = "../shared/data", large = "100x"] = positionals;
const STORED_RUNS = 50;

/** Every process of a command adds a line as it ends. */
const REPORTER = `process.on("exit", () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  if (require("node:worker_threads").isMainThread) require("node:fs").appendFileSync(process.env.USAGE, [userCPUTime + systemCPUTime, maxRSS] + "\\n");
});`;

async function measure(name: string): Promise<Record<string, number>> {
  const folder = mkdtempSync(join(tmpdir(), "whither-"));
  const [workspace, usage, reporter, batch] = ["workspace", "usage", "reporter.cjs", "batch.jsonl"].map((file) =>
    join(folder, file),
  ) as [string, string, string, string];
  const store = await openStore(workspace);
  const questions = await workloadsIn(data)[name]!(store, Number(values.batch)).finally(store.close);
  writeFileSync(reporter, REPORTER);
  writeFileSync(batch, questions.map((question) => `${JSON.stringify(question)}\n`).join(""));
  function cost(...args: string[]) {
    writeFileSync(usage, "");
    const env = { ...process.env, WHITHER_WORKSPACE: workspace, USAGE: usage, NODE_OPTIONS: `--require ${reporter}` };
    execFileSync(process.execPath, [CLI, ...args], { env, stdio: "ignore" });
    const lines = readFileSync(usage, "utf8").trim().split("\n");
    const sum = (column: number) => lines.reduce((total, line) => total + Number(line.split(",")[column]), 0) / 1000;
    return { ms: sum(0), megabytes: sum(1) };
  }
  const { user, at } = questions[0]!;
  const predict = () => cost("predict", "--user", user, "--at", at).ms;
  const early = ["--user", user, "--at", "2001-01-01T00:00Z"];
  const figures = {
    "First predict, ms": predict(),
    "A later predict, ms": predict(),
    "forecast, ms": cost("forecast", "--user", user, "--from", at).ms,
    "status, ms": cost("status").ms,
    "observe, ms": cost("observe", "--user", user, "--at", at, "--place", "somewhere").ms,
    "predict after an early visit, ms": cost("observe", ...early, "--place", "somewhere") && predict(),
    "predict after its removal, ms": cost("visits", "remove", ...early) && predict(),
  };
  const all = cost("predict", "--batch", batch);

  const whither = await Whither.open({ workspace });
  const { bytes, visits } = await whither.store.status();
  for (const question of questions.slice(0, STORED_RUNS)) await whither.predict(question);
  const storedBytes = (await whither.store.status()).bytes - bytes;
  await whither.close();
  rmSync(folder, { recursive: true });
  return {
    Visits: visits,
    ...figures,
    "Each of a batch, ms": all.ms / questions.length,
    "Memory of a batch, MB": all.megabytes,
    "A stored prediction, KB": storedBytes / STORED_RUNS / 1000,
  };
}

const [small, big] = [await measure("new-york"), await measure(large)];
console.log(`| CPU time and size | New York | ${large} | Ratio |\n| --- | --: | --: | --: |`);
for (const [row, value] of Object.entries(big)) {
  // A first prediction is held against a later one on New York.
  const ratio = value / small[row.replace("First", "A later")]!;
  console.log(`| ${row} | ${small[row]!.toFixed(1)} | ${value.toFixed(1)} | ${ratio.toFixed(2)} |`);
}
