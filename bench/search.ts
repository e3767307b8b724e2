// What a search and shared steps save, in CPU time and tokens, through the built CLI in one process.
// Usage: npm run build && tsx bench/search.ts FOLDER-WITH-train-val-test.csv cost|tokens|sharing [CASES]

import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { sum } from "../src/collections/sum.ts";
import { formatDifference } from "../src/eval/comparison-table.ts";
import { clustersOf } from "../src/eval/intervals.ts";
import { hashOf } from "../src/eval/prepared-run.ts";
import { readRunLog } from "../src/eval/run-log.ts";
import { race, usualBudget } from "../src/eval/search/race.ts";
import { differenceOf, leaderOf, type Outcome, outcomeOf, standingOf } from "../src/eval/search/standings.ts";
import type { SweepResult } from "../src/eval/sweep/sweep.ts";
import { CLI } from "../test/support/cli.ts";
import { atRandom, scriptedModel } from "../test/support/scripted-model.ts";
import { startScriptedServer } from "../test/support/scripted-server.ts";

const [folder = "../shared/data/nyc", measure = "cost", cases] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "whither-"));
const files = ["train", "val", "test"].map((part) => join(folder, `${part}.csv`));
const COMMON = [...files, "--split", "val", "--no-fit", ...(cases === undefined ? [] : ["--limit", cases])];

/** 64 candidates that differ in accuracy and in cost, and a cheap starting point beside them. */
function gated(first: string, unsure: object, ...dimensions: string[]): string[] {
  const steps = [
    { id: "first", agent: first },
    { id: "unsure", ...unsure, when: { confidence: { below: 0.4 } } },
  ];
  const varied = [`topology=${JSON.stringify({ name: "gate", steps })}`, ...dimensions];
  return ["--memory", "frozen", "--topology", "time-aware", ...varied.flatMap((one) => ["--vary", one])];
}
const TELL_CPU = "data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.cpuUsage())))";

async function whither(command: "search" | "sweep", ...flags: string[]) {
  const out = mkdtempSync(join(scratch, command));
  const own = ["--jobs", "1", "--json", "--out", out, "--workspace", join(out, "workspace")];
  const args = ["--import", TELL_CPU, CLI, command, ...COMMON, ...own, ...flags];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity });
  const seconds = sum(Object.values(JSON.parse(stderr.trim().split("\n").at(-1)!))) / 1e6;
  return { ...JSON.parse(stdout), seconds };
}

const ratio = (what: string, part: number, whole: number) =>
  console.log(`${what}: ${part.toFixed(0)} against ${whole.toFixed(0)}, or ${(part / whole).toFixed(3)}.`);
const logsOf = (runs: SweepResult[]) => Promise.all(runs.map(({ path }) => readRunLog(path)));

/** A race depends on nothing but the outcomes and its seed, so it is replayed over a sweep's logs, the start first. */
async function compareWinners(runs: SweepResult[]): Promise<void> {
  const outcomes: Outcome[][] = [];
  for (const { path } of runs) outcomes.push((await readRunLog(path)).lines.map(outcomeOf));
  const { lines } = await readRunLog(runs[0]!.path);
  const { clusters } = clustersOf(lines.map(({ user, at }) => ({ user, atMs: Date.parse(at) })));
  const objective = { metric: "acc1" as const, caps: {}, prices: {} };
  const whole = outcomes.map((own, candidate) => standingOf(candidate, own, clusters, objective));
  const course = { ...objective, clusters, candidates: runs.length, budget: usualBudget(runs.length, lines.length) };
  const score = async (candidates: number[], asked: number[]) =>
    candidates.map((candidate) => asked.map((index) => outcomes[candidate]![index]!));
  const accuracies = runs.map(({ summary }) => summary.acc1!);
  console.log(`Acc@1 runs from ${Math.min(...accuracies).toFixed(3)} to ${Math.max(...accuracies).toFixed(3)}.`);
  for (const seed of [1, 2, 3, 4, 5]) {
    const { winner } = await race({ ...course, seed, score });
    const behind = formatDifference(differenceOf(whole[winner!]!, leaderOf(whole)!));
    console.log(`Seed ${seed}: ${runs[winner!]!.names.join(" ")}, ${behind} against the sweep's best.`);
  }
}

const MEASURES: Record<string, () => Promise<void>> = {
  async cost() {
    const varied = ["steps.first.agent=markov,time-aware", "steps.unsure.when.confidence.below=0.1,0.2,0.3,0.5"];
    const flags = gated("markov", { topology: "full" }, ...varied, "peers.count=0,5", "planner.categories=2,5,10,20");
    const found = await whither("search", ...flags);
    const { seconds, runs } = await whither("sweep", ...flags, "--no-share");
    ratio("Predictions (target: .125)", found.predictions, runs.length * found.cases);
    ratio("CPU seconds (target: .1)", found.seconds, seconds);
    const start = await whither("sweep", "--memory", "frozen", "--vary", "topology=time-aware");
    await compareWinners([...start.runs, ...runs]);
  },

  async tokens() {
    const server = await startScriptedServer(scriptedModel(atRandom(1)));
    const varied = ["steps.unsure.when.confidence.below=0.2,0.3,0.4,0.6", "analyst.leaders=4,6,8,12"];
    const grid = gated(
      "time-aware",
      { agent: "analyst" },
      ...varied,
      "analyst.evidence=dated,names",
      "temperature=0,0.5",
    );
    const flags = [...grid, "--model", "scripted", "--base-url", server.url];
    await whither("search", ...flags);
    const searched = server.tokens;
    const { runs }: { runs: SweepResult[] } = await whither("sweep", ...flags);
    ratio("Tokens, against the runs' own (target: .1)", searched, sum(runs.map(({ summary }) => summary.tokens)));
    ratio("Tokens, against a sweep that sends no prompt twice", searched, server.tokens - searched);
    await server.close();
  },

  async sharing() {
    const ablation = ["--runs", "full-ablation"];
    const [shared, apart] = [await whither("sweep", ...ablation), await whither("sweep", ...ablation, "--no-share")];
    const rankingsOf = async ({ runs }: { runs: SweepResult[] }) =>
      hashOf((await logsOf(runs)).map(({ lines }) => lines.map(({ places }) => places)));
    if ((await rankingsOf(shared)) !== (await rankingsOf(apart))) throw new Error("Sharing changed a ranking.");
    ratio("CPU seconds with shared steps, for the same rankings", shared.seconds, apart.seconds);
  },
};

await MEASURES[measure]!().finally(() => rmSync(scratch, { recursive: true }));
