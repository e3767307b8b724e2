// Load on `whither serve` over loopback, after `npm run build`:
// tsx bench/http.ts FILE... [--against OTHER/dist/src/cli/main.js] [--rounds 10] [--mixed 100000]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { DEFAULT_SEED, seededRandom } from "../src/collections/random.ts";
import { formatInstant, HOUR_MS, MINUTE_MS } from "../src/domain/time.ts";
import { quantile } from "../src/eval/metrics.ts";
import { Whither } from "../src/workspace/whither.ts";

const CLI = "dist/src/cli/main.js";
const CONNECTIONS = 16;
const PER_ROUND = 400;
const TOKEN = "a-token-for-this-benchmark";

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    against: { type: "string" },
    rounds: { type: "string", default: "10" },
    mixed: { type: "string", default: "100000" },
  },
});
const folder = await mkdtemp(join(tmpdir(), "whither-bench-"));
let errors = 0;

async function startServer(name: string, cli: string, ...flags: string[]) {
  const workspace = ["--workspace", join(folder, name)];
  execFileSync(process.execPath, [cli, "import", ...files, ...workspace], { stdio: "ignore" });
  const args = [cli, "serve", ...workspace, "--port", "0", "--token", TOKEN, "--json", ...flags];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
  const agent = new Agent({ keepAlive: true, timeout: 30_000 });
  async function call(path: string, body?: object, accept = "application/json"): Promise<string> {
    const headers = { accept, authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const sent = request(url + path, { agent, method: body ? "POST" : "GET", headers }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    const answer = await text(response);
    if (response.statusCode >= 300 || answer.includes("event: error")) console.error(`Error ${++errors}: ${answer}`);
    return answer;
  }
  const metric = async (key: string) => Number(new RegExp(`^${key} (.+)`, "m").exec(await call("/metrics"))![1]);
  async function stop() {
    agent.destroy();
    child.kill();
    await once(child, "exit");
  }
  return { name, call, metric, stop };
}
type Server = Awaited<ReturnType<typeof startServer>>;

const usual = await startServer("default", CLI);
const single = await startServer("one process", CLI, "--processes", "1");
const other = values.against === undefined ? [] : [await startServer("the other build", values.against)];

const whither = await Whither.open({ workspace: join(folder, usual.name) });
const all = (await whither.scenes.current()).history.before(Infinity).visits();
/** The questions are the last tenth of the visits, so busy users are asked about as often as they go out. */
const asked = all.last(Math.ceil(all.length / 10));
const latestMs = asked.at(-1)!.atMs;
const random = seededRandom(DEFAULT_SEED);
const anyVisit = () => asked[Math.floor(random() * asked.length)]!;
const question = ({ user, atMs } = anyVisit()) => ({ user, at: formatInstant(atMs) });

/** Keeps every connection busy, and returns each request's time. */
async function load(count: number, send: () => Promise<unknown>): Promise<number[]> {
  const timesMs: number[] = [];
  let started = 0;
  async function connection() {
    while (started++ < count) {
      const startMs = performance.now();
      await send();
      timesMs.push(performance.now() - startMs);
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return timesMs;
}

async function compareThroughput(rounds: number): Promise<void> {
  const sides = [usual, single, ...other].map((server) => ({
    ...server,
    wallMs: 0,
    cpuMs: 0,
    timesMs: [] as number[],
  }));
  // The first rounds warm the servers up and fill the retention, so that every measured request also pays for pruning.
  for (let round = -5; round < rounds; round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      const [cpuSeconds, startMs] = [await side.metric("process_cpu_seconds_total"), performance.now()];
      const timesMs = await load(PER_ROUND, () => side.call("/v1/predictions", question()));
      if (round < 0) continue;
      side.wallMs += performance.now() - startMs;
      side.cpuMs += 1000 * ((await side.metric("process_cpu_seconds_total")) - cpuSeconds);
      side.timesMs.push(...timesMs);
    }
  }
  console.table(
    sides.map(({ name, wallMs, cpuMs, timesMs }) => ({
      server: name,
      "requests/s": Math.round((1000 * timesMs.length) / wallMs),
      "default / this": +(wallMs / sides[0]!.wallMs).toFixed(2),
      "CPU ms each": +(cpuMs / timesMs.length).toFixed(2),
      "median ms": +quantile(timesMs, 0.5)!.toFixed(1),
      "p99 ms": +quantile(timesMs, 0.99)!.toFixed(1),
    })),
  );
}

/** The longest wait of a health check beside each of the largest requests. One process leaves it nowhere else to go. */
async function compareStalls(): Promise<void> {
  const [{ user }, from] = [anyVisit(), formatInstant(latestMs)];
  const recent = Array.from({ length: 4900 }, (_, back) => {
    return { place: anyVisit().place.id, at: formatInstant(latestMs - (back + 1) * 2 * HOUR_MS) };
  });
  const requests: [string, object?][] = [
    ["/v1/forecasts", { user, from, hours: 168, minChance: 0, recent }],
    ["/v1/predictions", { user, at: from, recent }],
    ["/v1/predictions/batch", { queries: Array.from({ length: 100 }, () => question()) }],
    ["/v1/places?limit=10000"],
  ];
  const rows = [];
  for (const { name, call } of [single, ...other]) {
    for (const [path, body] of requests) {
      let [tookMs, longestMs] = [0, 0];
      const startMs = performance.now();
      void call(path, body).then(() => (tookMs = performance.now() - startMs));
      for (; tookMs === 0; await sleep(2)) {
        const askedMs = performance.now();
        await call("/healthz");
        longestMs = Math.max(longestMs, performance.now() - askedMs);
      }
      rows.push({ server: name, path, "took ms": Math.round(tookMs), "longest wait ms": Math.round(longestMs) });
    }
  }
  console.table(rows);
}

async function soak({ call, metric }: Server, count: number): Promise<void> {
  let latestRun = "";
  let posted = 0;
  const nextTime = () => formatInstant(latestMs + ++posted * MINUTE_MS);
  const mix: [percent: number, send: () => Promise<unknown>][] = [
    [25, async () => (latestRun = JSON.parse(await call("/v1/predictions", question())).id)],
    [5, () => call("/v1/predictions", question(), "text/event-stream")],
    [5, ({ user, place } = anyVisit()) => call("/v1/visits", { user, place: place.id, at: nextTime() })],
    [1, () => call(`/v1/predictions/${latestRun}/fork`, { intention: { newPlaceProbability: 0.5 } })],
    [1, () => call(`/v1/predictions/${latestRun}/checkpoints`)],
    [1, ({ user, atMs } = anyVisit()) => call("/v1/forecasts", { user, from: formatInstant(atMs), hours: 12 })],
    [1, () => call("/v1/predictions/batch", { queries: [question(), question(), question()] })],
    [25, () => call(`/v1/users/${encodeURIComponent(anyVisit().user)}/visits`)],
    [19, () => call(`/v1/places/${encodeURIComponent(anyVisit().place.id)}`)],
    [3, () => call("/v1/users")],
    [3, () => call("/v1/lessons")],
    [10, () => call("/healthz")],
    [1, () => call("/metrics")],
  ];
  const deck = mix.flatMap(([percent, send]) => Array<typeof send>(percent).fill(send));
  await deck[0]!();
  console.log("requests  errors  resident MiB  workspace MiB");
  for (let tenth = 1; tenth <= 10; tenth++) {
    await load(count / 10, () => deck[Math.floor(random() * deck.length)]!());
    const sizes = [await metric("process_resident_memory_bytes"), (await whither.store.status()).bytes];
    const cells = [(tenth * count) / 10, errors, ...sizes.map((bytes) => (bytes / 2 ** 20).toFixed(1))];
    console.log(cells.map((cell) => String(cell).padStart(10)).join(" "));
  }
}

try {
  console.log(`${all.length} visits, ${CONNECTIONS} connections`);
  if (Number(values.rounds) > 0) await compareThroughput(Number(values.rounds));
  await compareStalls();
  if (Number(values.mixed) > 0) await soak(usual, Number(values.mixed));
  process.exitCode = errors > 0 ? 1 : 0;
} finally {
  await Promise.all([whither.close(), ...[usual, single, ...other].map(({ stop }) => stop())]);
  await rm(folder, { recursive: true });
}
