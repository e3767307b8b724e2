// The built `whither import` on generated visits, against the least that any import must do. Each side is a whole
// process, start-up included.
// Usage: npm run build && tsx bench/import.ts [sqlite|postgres] [time|user] [ROWS...]

import { spawnSync } from "node:child_process";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { buildSync } from "esbuild";
import { seededRandom } from "../src/collections/random.ts";
import { DAY_MS, formatInstant } from "../src/domain/time.ts";
import { openStore } from "../src/store/open.ts";
import { CLI } from "../test/support/cli.ts";
import { startPostgres } from "../test/support/postgres.ts";

const [database = "sqlite", order = "time", ...counts] = process.argv.slice(2);
const sizes = counts.length > 0 ? counts.map(Number) : database === "sqlite" ? [1e6, 1e7] : [1e6];
const VISITS_PER_USER = 200;
const VISITS_PER_PLACE = 50;
const YEAR_MS = 365 * DAY_MS;
const START_MS = Date.UTC(2020, 0, 1);

interface Generated {
  seq: number;
  user: number;
  place: string;
  atMs: number;
  details: [lat: string, lon: string, category: string];
}

/** A year of visits, sorted by time or, as several public data sets are, by user. */
function* lines(count: number, header: string, lineOf: (visit: Generated) => string): Iterable<string> {
  const random = seededRandom(1);
  const users = Math.ceil(count / VISITS_PER_USER);
  let text = header;
  for (let seq = 0; seq < count; seq++) {
    const user = order === "time" ? seq % users : Math.floor(seq / VISITS_PER_USER);
    const progress = order === "time" ? seq / count : ((seq % VISITS_PER_USER) + random()) / VISITS_PER_USER;
    const place = Math.floor((random() ** 2 * count) / VISITS_PER_PLACE);
    const [lat, lon] = [40.5 + (place % 997) / 2500, -74.2 + (place % 991) / 2500];
    text += lineOf({
      seq,
      user,
      place: (place * 2654435761).toString(16).padStart(24, "4b"),
      atMs: START_MS + Math.floor((progress * YEAR_MS) / 1000) * 1000,
      details: [lat.toFixed(6), lon.toFixed(6), `Category ${place % 300}`],
    });
    if (text.length < 1e6) continue;
    yield text;
    text = "";
  }
  yield text;
}

const REPORT_USAGE = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

function measured(...args: string[]) {
  const startMs = performance.now();
  const { status, output } = spawnSync(process.execPath, ["--import", REPORT_USAGE, ...args], {
    stdio: ["ignore", "pipe", "inherit", "pipe"],
  });
  if (status !== 0) throw new Error(`${args[0]} failed.`);
  const usage: NodeJS.ResourceUsage = JSON.parse(String(output[3]));
  const cpuS = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  return { wallS: (performance.now() - startMs) / 1000, cpuS, peakMb: usage.maxRSS / 1024, stdout: String(output[1]) };
}

const folder = mkdtempSync(join(tmpdir(), "whither-"));
const postgres = database === "postgres" ? await startPostgres({ durable: true }) : undefined;
const bare = "dist/bench/import-bare.js";
buildSync({ entryPoints: ["bench/import-bare.ts"], outfile: bare, format: "esm" });

async function compare(count: number) {
  const [csv, ready] = [join(folder, `${count}.csv`), join(folder, `${count}.copy`)];
  const csvLine = ({ user, place, atMs, details }: Generated) =>
    `${user},${place},${formatInstant(atMs)},-300,${details}\n`;
  await pipeline(lines(count, "user,place,time,offset,lat,lon,category\n", csvLine), createWriteStream(csv));
  let baseline = [csv, "sqlite", join(folder, `${count}.db`)];
  if (postgres) {
    // The bare COPY gets its rows ready made, and Whither's own tables and indexes to put them in.
    const copyLine = ({ seq, user, place, atMs, details }: Generated) =>
      `${[seq, user, place, atMs, -300, ...details].join("\t")}\t\\N\t\\N\n`;
    await pipeline(lines(count, "", copyLine), createWriteStream(ready));
    baseline = [ready, "copy", await postgres.freshUrl()];
    await (await openStore(baseline[2]!)).close();
  }
  const workspace = (await postgres?.freshUrl()) ?? join(folder, `${count}`);
  const least = measured(bare, ...baseline);
  const ours = measured(CLI, "import", csv, "--json", "--workspace", workspace);
  if (JSON.parse(ours.stdout).imported !== count) throw new Error(`Not every row was imported: ${ours.stdout}`);
  const rounded = (figures: Record<string, number>) =>
    Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(2))]));
  return rounded({
    rows: count,
    seconds: ours.wallS,
    "µs a row": (ours.wallS / count) * 1e6,
    "CPU µs a row": (ours.cpuS / count) * 1e6,
    "peak MB": Math.round(ours.peakMb),
    "bare seconds": least.wallS,
    "× bare": ours.wallS / least.wallS,
    // PostgreSQL's work is done in the server, where a client's CPU time does not see it.
    ...(!postgres && { "× bare, CPU": ours.cpuS / least.cpuS }),
  });
}

try {
  const results = [];
  for (const count of sizes) results.push(await compare(count));
  console.table(results);
} finally {
  await postgres?.close();
  rmSync(folder, { recursive: true });
}
