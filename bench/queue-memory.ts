// What a server or a worker holds in memory for a workspace's visits, and what PostgreSQL holds on disk.
// Usage: npm run build && tsx bench/queue-memory.ts [MILLIONS...]
import { execFileSync } from "node:child_process";
import { generateCity } from "../src/datasets/generated-city.ts";
import { openStore } from "../src/store/open.ts";
import { startPostgres } from "../test/support/postgres.ts";

const RESIDENTS = 4000;
const VISITS_A_DAY = 3.9;

/** It runs on the build, in a process that has done nothing else. */
const MEASURE = `
  const { Whither } = await import("./dist/src/index.js");
  const whither = await Whither.open({ workspace: process.argv[1] });
  await whither.scenes.current();
  const loadSeconds = process.uptime();
  for (let at = 1; at <= 50; at++) await whither.preview({ user: "resident-" + at });
  gc();
  const { heapUsed, rss } = process.memoryUsage();
  console.log(JSON.stringify({ loadSeconds, heapUsed, rss, peak: process.resourceUsage().maxRSS * 1024 }));
  await whither.close();`;

const megabytes = (bytes: number) => Math.round(bytes / 1e6);
const postgres = await startPostgres();
const rows = [];
for (const millions of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [0.1, 1]) {
  const url = await postgres.freshUrl();
  const store = await openStore(url);
  await store.addVisits(
    generateCity({ residents: RESIDENTS, days: Math.ceil((millions * 1e6) / RESIDENTS / VISITS_A_DAY) }),
  );
  const { visits, places, bytes } = await store.status().finally(store.close);
  const printed = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "--eval", MEASURE, url]);
  const { loadSeconds, heapUsed, rss, peak } = JSON.parse(String(printed));
  const memory = { heapMb: megabytes(heapUsed), residentMb: megabytes(rss), peakMb: megabytes(peak) };
  rows.push({ visits, places, ...memory, diskMb: megabytes(bytes), loadSeconds: Number(loadSeconds.toFixed(1)) });
}
await postgres.close();
console.table(rows);
