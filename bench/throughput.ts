// How busy `whither eval` keeps a slow scripted server, and whether the replies' timing changes any result.
// Usage: npm run build && tsx bench/throughput.ts FOLDER-WITH-train-val-test.csv
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../src/collections/random.ts";
import { hashOf } from "../src/eval/prepared-run.ts";
import { readRunLog } from "../src/eval/run-log.ts";
import { startCli, succeeded } from "../test/queue/processes.ts";
import { atRandom, scriptedModel } from "../test/support/scripted-model.ts";
import { startScriptedServer } from "../test/support/scripted-server.ts";

const [folder = "../shared/data/nyc"] = process.argv.slice(2);
const files = ["train.csv", "val.csv", "test.csv"].map((name) => join(folder, name));
const CONCURRENCY = 16;
const DELAY_MS = 200;
const CASES = { "intent-poi": 600, zhmf: 400, full: 1400 };

/** One evaluation with an empty reply cache, timed from the first request to the last reply. */
async function run(topology: string, limit: number, delayMs: () => number) {
  const workspace = await mkdtemp(join(tmpdir(), "whither-"));
  const script = scriptedModel(atRandom(1));
  const timesMs: number[] = [];
  const server = await startScriptedServer(async (request) => {
    timesMs.push(performance.now());
    const [reply] = await Promise.all([script(request), sleep(delayMs())]);
    timesMs.push(performance.now());
    return reply;
  });
  const out = join(workspace, "run.jsonl");
  const options = { protocol: "trip-end", split: "val", topology, limit, workspace, out, concurrency: CONCURRENCY };
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  await succeeded(startCli(["eval", ...files, ...flags, "--no-fit", "--model", "scripted", "--base-url", server.url]));
  const results = hashOf((await readRunLog(out)).lines.map(({ places }) => places));
  await Promise.all([server.close(), rm(workspace, { recursive: true })]);
  return { results, requests: server.requests.length, busyMs: timesMs.at(-1)! - timesMs[0]! };
}

const random = seededRandom(1);
const rows = [];
for (const [topology, cases] of Object.entries(CASES)) {
  const { requests, busyMs, results } = await run(topology, cases, () => DELAY_MS);
  const erratic = await run(topology, cases, () => 50 * random() ** 3);
  const ofIdeal = Number(((requests * DELAY_MS) / CONCURRENCY / busyMs).toFixed(2));
  rows.push({ topology, cases, requests, ofIdeal, sameWithRandomDelays: results === erratic.results });
}
console.table(rows);
