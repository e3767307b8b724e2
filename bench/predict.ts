// What a prediction costs against an empty LangGraph run, through the built CLI. It needs an idle machine.
// Usage: npm run bench -- [FOLDER-WITH-nyc-AND-cases]
import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";

const [data = "../shared/data"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "whither-"));
const files = ["train", "val", "test"].map((name) => join(data, "nyc", `${name}.csv`));
const whither = (...args: string[]) => ["dist/src/cli/main.js", ...args, "--workspace", join(folder, "workspace")];

const EMPTY_GRAPH = `
  import { END, START, StateGraph } from "@langchain/langgraph";
  import { z } from "zod";
  const graph = new StateGraph(z.object({ user: z.string() }))
    .addSequence(["a", "b", "c", "d", "e"].map((name) => [name, () => ({})]))
    .addEdge(START, "a").addEdge("e", END).compile();
  for (let run = 0; run < Number(process.argv[1]); run++) await graph.invoke({ user: "u" });`;
const script = (source: string, ...args: string[]) => ["--input-type=module", "--eval", source, ...args];

function elapsedMs(args: string[]): number {
  const out = openSync(join(folder, "out"), "w");
  const startMs = performance.now();
  execFileSync(process.execPath, args, { stdio: ["ignore", out, "pipe"] });
  closeSync(out);
  return performance.now() - startMs;
}

/** The best of some rounds for each command, taken in turn so that a slow spell touches them all. */
function bestOf<Name extends string>(rounds: number, commands: Record<Name, string[]>): Record<Name, number> {
  const times = {} as Record<Name, number>;
  for (let round = 0; round < rounds; round++) {
    for (const name in commands) times[name] = Math.min(times[name] ?? Infinity, elapsedMs(commands[name]));
  }
  return times;
}

function batchOf(name: string, queries: object[]): string[] {
  writeFileSync(join(folder, name), queries.map((query) => JSON.stringify(query)).join("\n"));
  return whither("predict", "--batch", join(folder, name));
}

const compare = (what: string, ms: number, peer: string, peerMs: number) =>
  console.log(`${what}: ${ms.toFixed(2)} ms; ${peer}: ${peerMs.toFixed(2)} ms; ratio ${(ms / peerMs).toFixed(2)}`);

console.log(`Load before: ${loadavg()[0]!.toFixed(1)}`);
elapsedMs(whither("import", ...files));
const cases = readFileSync(join(data, "cases", "nyc-every-visit.val.csv"), "utf8")
  .trim()
  .split("\n")
  .slice(1);
const queries = cases.map((line) => line.split(",")).map(([user, at]) => ({ user: user!, at: at! }));

const start = bestOf(3, {
  batch: batchOf("first", queries.slice(0, 1)),
  empty: script(EMPTY_GRAPH, "1"),
  oneShot: whither("predict", "--user", queries[0]!.user, "--at", queries[0]!.at),
  library: script('import "@langchain/langgraph";'),
});
const whole = bestOf(1, { batch: batchOf("all", queries), empty: script(EMPTY_GRAPH, String(queries.length)) });
const each = (name: "batch" | "empty") => (whole[name] - start[name]) / (queries.length - 1);
compare(`A batch prediction, of ${queries.length}`, each("batch"), "an empty five-node graph", each("empty"));
compare("A one-shot predict", start.oneShot, "starting Node and importing LangGraph", start.library);

const REPORT_PEAK = 'data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))';
const evaluation = whither("eval", ...files, "--protocol", "trip-end", "--split", "val", "--out", join(folder, "run"));
const evaluationMs = elapsedMs(["--import", REPORT_PEAK, ...evaluation]);
const peakMb = Number(readFileSync(join(folder, "out"), "utf8").trim().split("\n").at(-1)) / 1024;
console.log(
  `The New York evaluation, with its fit: ${(evaluationMs / 1000).toFixed(0)} s, peak ${peakMb.toFixed(0)} MB`,
);
rmSync(folder, { recursive: true });
