// Load on `whither serve` over loopback: tsx bench/http.ts FILE... [--rounds 10] [--mixed 100000]
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { DEFAULT_SEED, seededRandom } from "../src/collections/random.ts";
import { formatInstant, MINUTE_MS } from "../src/domain/time.ts";
import { quantile } from "../src/eval/metrics.ts";
import { Whither } from "../src/workspace/whither.ts";
import type { Vitals } from "./http-server.ts";

const CONNECTIONS = 16;
const PER_ROUND = 400;
const SIDES = ["full", "idle", "bare"];
const MIB = 2 ** 20;

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "10" }, mixed: { type: "string", default: "100000" } },
});

const workspace = await mkdtemp(join(tmpdir(), "whither-bench-"));
const whither = await Whither.open({ workspace });
await whither.import(files);
const { history } = await whither.scenes.current();
const all = history.before(Infinity).visits();
/** The questions are the last tenth of the visits, so busy users are asked about as often as they go out. */
const asked = all.last(Math.ceil(all.length / 10));

// Bundled, because tsx slows hot loops.
const outfile = fileURLToPath(new URL("../dist/bench/http-server.js", import.meta.url));
const entry = fileURLToPath(new URL("http-server.ts", import.meta.url));
await build({ entryPoints: [entry], outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
const server = fork(outfile, [workspace], { execArgv: ["--expose-gc"], stdio: ["ignore", "pipe", "ignore", "ipc"] });
const { url } = JSON.parse((await once(createInterface(server.stdout!), "line"))[0]);

async function vitals(collect = false): Promise<Vitals> {
  server.send(collect);
  return (await once(server, "message"))[0];
}

const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });
const random = seededRandom(DEFAULT_SEED);
let errors = 0;

async function call(path: string, body?: object, accept = "application/json"): Promise<string> {
  const options = { agent, method: body ? "POST" : "GET", headers: { accept, "content-type": "application/json" } };
  const [response] = await once(request(url + path, options).end(JSON.stringify(body)), "response");
  const answer = await text(response);
  if (response.statusCode >= 300 || answer.includes("event: error")) console.error(`Error ${++errors}: ${answer}`);
  return answer;
}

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

async function compare(rounds: number): Promise<void> {
  const sides = SIDES.map((topology) => ({ topology, wallMs: 0, cpuMs: 0, timesMs: [] as number[] }));
  // The first rounds warm the server up and fill the retention, so that every measured request also pays for pruning.
  for (let round = -3; round < rounds; round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      const [{ cpuMs }, startMs] = [await vitals(), performance.now()];
      const timesMs = await load(PER_ROUND, () => call("/v1/predictions", { ...question(), topology: side.topology }));
      if (round < 0) continue;
      side.wallMs += performance.now() - startMs;
      side.cpuMs += (await vitals()).cpuMs - cpuMs;
      side.timesMs.push(...timesMs);
    }
  }
  const [own] = sides;
  const rows = sides.map(({ topology, wallMs, cpuMs, timesMs }) => {
    const [median, p99] = [quantile(timesMs, 0.5)!, quantile(timesMs, 0.99)!];
    return {
      graph: topology,
      "requests/s": Math.round((1000 * timesMs.length) / wallMs),
      "full / this": +(wallMs / own!.wallMs).toFixed(2),
      "CPU ms each": +(cpuMs / timesMs.length).toFixed(2),
      "by CPU": +(cpuMs / own!.cpuMs).toFixed(2),
      "median ms": +median.toFixed(1),
      "p99 ms": +p99.toFixed(1),
      "p99 / median": +(p99 / median).toFixed(2),
    };
  });
  console.table(rows);
}

let latestMs = history.endMs;
let latestRun = "";
const userPath = () => `/v1/users/${encodeURIComponent(anyVisit().user)}`;
const MIX: [percent: number, send: () => Promise<unknown>][] = [
  [25, async () => (latestRun = JSON.parse(await call("/v1/predictions", question())).id)],
  [5, () => call("/v1/predictions", question(), "text/event-stream")],
  [5, ({ user, place } = anyVisit()) => call("/v1/visits", { user, place: place.id, at: nextTime() })],
  [1, () => call(`/v1/predictions/${latestRun}/fork`, { intention: { newPlaceProbability: 0.5 } })],
  [1, () => call(`/v1/predictions/${latestRun}/checkpoints`)],
  [1, ({ user, atMs } = anyVisit()) => call("/v1/forecasts", { user, from: formatInstant(atMs), hours: 12 })],
  [1, () => call("/v1/predictions/batch", { queries: [question(), question(), question()] })],
  [25, () => call(`${userPath()}/visits`)],
  [19, () => call(`/v1/places/${encodeURIComponent(anyVisit().place.id)}`)],
  [3, () => call("/v1/users")],
  [3, () => call("/v1/lessons")],
  [10, () => call("/healthz")],
  [1, () => call("/metrics")],
];

function nextTime(): string {
  latestMs += MINUTE_MS;
  return formatInstant(latestMs);
}

async function soak(count: number): Promise<void> {
  const deck = MIX.flatMap(([percent, send]) => Array<typeof send>(percent).fill(send));
  await deck[0]!();
  console.log("requests  errors  heap MiB  resident MiB  workspace MiB");
  for (let tenth = 1; tenth <= 10; tenth++) {
    await load(count / 10, () => deck[Math.floor(random() * deck.length)]!());
    const { heapBytes, residentBytes } = await vitals(true);
    const sizes = [heapBytes, residentBytes, (await whither.store.status()).bytes].map((bytes) =>
      (bytes / MIB).toFixed(1),
    );
    console.log([(tenth * count) / 10, errors, ...sizes].map((cell) => String(cell).padStart(9)).join(" "));
  }
}

try {
  console.log(`${all.length} visits, ${CONNECTIONS} connections`);
  if (Number(values.rounds) > 0) await compare(Number(values.rounds));
  if (Number(values.mixed) > 0) await soak(Number(values.mixed));
  process.exitCode = errors > 0 ? 1 : 0;
} finally {
  agent.destroy();
  server.kill();
  await Promise.all([once(server, "exit"), whither.close()]);
  await rm(workspace, { recursive: true });
}
