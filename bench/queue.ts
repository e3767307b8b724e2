// How much faster four workers are than one against a slow scripted model, through the built CLI. Both sides run at
// once, each on a database of its own with an empty cache.
// Usage: npm run build && tsx bench/queue.ts [CASES] [SECONDS-A-REPLY] [REQUESTS-A-WORKER]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { generateCity } from "../src/datasets/generated-city.ts";
import { formatInstant } from "../src/domain/time.ts";
import { startCli, startWorkers, stopWorkers, succeeded } from "../test/queue/processes.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { atRandom, scriptedModel } from "../test/support/scripted-model.ts";
import { startScriptedServer } from "../test/support/scripted-server.ts";

const [cases = "256", replySeconds = "2", concurrency = "8"] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "whither-"));
const file = join(scratch, "city.csv");
const rows = [...generateCity({ residents: Math.ceil(Number(cases) / 4), days: 14 })]
  .flat()
  .map(({ user, place, atMs, category }) => [user, place, formatInstant(atMs), category].join());
writeFileSync(file, ["user,place,time,category", ...rows].join("\n"));
const EVAL = ["eval", file, "--tz", "UTC", "--topology", "zhmf", "--no-fit", "--memory", "frozen", "--limit", cases];
const postgres = await startPostgres({ durable: true });

async function prepare(count: number) {
  const url = await postgres.freshUrl();
  return { url, workers: await startWorkers(url, count) };
}

async function timed({ url, workers }: Awaited<ReturnType<typeof prepare>>) {
  const answer = scriptedModel(atRandom(1));
  let askedMs: number | undefined;
  const server = await startScriptedServer(answer, { delayMs: Number(replySeconds) * 1000 });
  server.script = (request) => {
    askedMs ??= performance.now();
    return answer(request);
  };
  const models = ["--model", "scripted", "--base-url", server.url, "--concurrency", concurrency];
  const startMs = performance.now();
  const { stdout } = await succeeded(startCli([...EVAL, ...models, "--json", "--queue", "--workspace", url]));
  const [whole, asking] = [(performance.now() - startMs) / 1000, (performance.now() - askedMs!) / 1000];
  await Promise.all([stopWorkers(workers), server.close()]);
  const times = `${whole.toFixed(1)} s, ${asking.toFixed(1)} s from the first request`;
  const requests = `${server.requests.length} requests, at most ${server.mostInFlight} at once`;
  console.log(`${workers.length} at work: ${times}; ${requests}. Load: ${loadavg()[0]!.toFixed(1)}.`);
  return { whole, asking, summary: JSON.stringify({ ...JSON.parse(stdout), latencyMs: null }) };
}

console.log(`${cases} cases, ${replySeconds} s for each reply, ${concurrency} requests in flight on each worker.`);
const sides = await Promise.all([prepare(1), prepare(4)]);
const [one, four] = await Promise.all([timed(sides[0]), timed(sides[1])]);
await postgres.close();
rmSync(scratch, { recursive: true });
if (one.summary !== four.summary) throw new Error("The two runs gave different results.");
console.log(`The results agree. Four are ${(one.whole / four.whole).toFixed(2)} times as fast (target: 3.2),`);
console.log(`and ${(one.asking / four.asking).toFixed(2)} times from the first request.`);
