// What a search and shared steps save, in CPU time and tokens, through the built CLI in one process.
// Usage: npm run build && tsx bench/search.ts FOLDER-WITH-train-val-test.csv cost|tokens|winner|sharing [CASES]
// With CASES, `cost` extrapolates its sweep from that many cases, and the others use no more.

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
import { differenceOf, leaderOf, outcomeOf, standingOf } from "../src/eval/search/standings.ts";
import type { SweepResult } from "../src/eval/sweep/sweep.ts";
import { CLI } from "../test/support/cli.ts";
import { atRandom, scriptedModel } from "../test/support/scripted-model.ts";
import { startScriptedServer } from "../test/support/scripted-server.ts";

const [folder = "../shared/data/nyc", measure = "cost", cases] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "whither-"));
const COMMON = [...["train", "val", "test"].map((part) => join(folder, `${part}.csv`)), "--split", "val", "--no-fit"];
const limited = (count = cases) => (count === undefined ? [] : ["--limit", count]);
const grid = (...dimensions: string[]) => ["--memory", "frozen", ...dimensions.flatMap((one) => ["--vary", one])];
const LOCAL = grid(
  "steps.profiler=in,out",
  "steps.intention=in,out",
  "critique.outsidePool=0.4,0.6,0.8,1",
  "planner.categories=2,5,10,20",
);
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

const MEASURES: Record<string, () => Promise<void>> = {
  async cost() {
    const found = await whither("search", ...LOCAL);
    let { seconds } = await whither("sweep", ...LOCAL, "--no-share", ...limited());
    if (cases !== undefined) {
      // From the difference of two sizes, so that starting up counts once.
      const fewer = Math.ceil(Number(cases) / 3);
      const small = await whither("sweep", ...LOCAL, "--no-share", ...limited(String(fewer)));
      seconds += ((seconds - small.seconds) / (Number(cases) - fewer)) * (found.cases - Number(cases));
    }
    ratio("Predictions (target: .125)", found.predictions, found.candidates * found.cases);
    ratio(`CPU seconds${cases ? ", the sweep's extrapolated" : ""} (target: .1)`, found.seconds, seconds);
  },

  async tokens() {
    const server = await startScriptedServer(scriptedModel(atRandom(1)));
    const steps = ["time-aware", { id: "ask", agent: "analyst", when: { confidence: { below: 0.4 } } }];
    const gate = `topology=${JSON.stringify({ name: "gate", steps })}`;
    const varied = ["steps.ask.when.confidence.below=0.2,0.3,0.4,0.6", "analyst.leaders=4,6,8,12"];
    const flags = [...grid(gate, ...varied, "analyst.evidence=dated,names", "temperature=0,0.5"), ...limited()];
    const model = ["--topology", "time-aware", "--model", "scripted", "--base-url", server.url];
    await whither("search", ...flags, ...model);
    const searched = server.tokens;
    const { runs }: { runs: SweepResult[] } = await whither("sweep", ...flags, ...model);
    ratio("Tokens, against the runs' own (target: .1)", searched, sum(runs.map(({ summary }) => summary.tokens)));
    ratio("Tokens, against a sweep that sends no prompt twice", searched, server.tokens - searched);
    await server.close();
  },

  /** A race depends on nothing but the outcomes and its seed, so it is replayed over one sweep's logs. */
  async winner() {
    const { runs }: { runs: SweepResult[] } = await whither("sweep", ...LOCAL, ...limited());
    const start = runs.findIndex(({ names }) => /=in.*=in.*=0\.6.*=20/.test(names.join()));
    const logs = await logsOf([runs[start]!, ...runs.toSpliced(start, 1)]);
    const outcomes = logs.map(({ lines }) => lines.map(outcomeOf));
    const { clusters } = clustersOf(logs[0]!.lines.map(({ user, at }) => ({ user, atMs: Date.parse(at) })));
    const objective = { metric: "acc1" as const, caps: {}, prices: {} };
    const whole = outcomes.map((own, candidate) => standingOf(candidate, own, clusters, objective));
    const course = {
      ...objective,
      clusters,
      candidates: logs.length,
      budget: usualBudget(logs.length, clusters.length),
    };
    const score = async (candidates: number[], asked: number[]) =>
      candidates.map((candidate) => asked.map((index) => outcomes[candidate]![index]!));
    for (const seed of [1, 2, 3, 4, 5]) {
      const { winner } = await race({ ...course, seed, score });
      const behind = formatDifference(differenceOf(whole[winner!]!, leaderOf(whole)!));
      console.log(`Seed ${seed}: ${logs[winner!]!.header.topology.name}, ${behind} against the sweep's best.`);
    }
  },

  async sharing() {
    const ablation = ["--runs", "full-ablation", ...limited()];
    const [shared, apart] = [await whither("sweep", ...ablation), await whither("sweep", ...ablation, "--no-share")];
    const rankingsOf = async ({ runs }: { runs: SweepResult[] }) =>
      hashOf((await logsOf(runs)).map(({ lines }) => lines.map(({ places }) => places)));
    if ((await rankingsOf(shared)) !== (await rankingsOf(apart))) throw new Error("Sharing changed a ranking.");
    ratio("CPU seconds with shared steps, for the same rankings", shared.seconds, apart.seconds);
  },
};

await MEASURES[measure]!().finally(() => rmSync(scratch, { recursive: true }));
