// Whether `whither serve` grows or fails under a long mix of requests.
// Usage: npm run build && tsx bench/soak.ts FILE... [--requests 100000]
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DEFAULT_SEED, seededRandom } from "../src/collections/random.ts";
import { formatInstant, MINUTE_MS } from "../src/domain/time.ts";
import { Whither } from "../src/workspace/whither.ts";
import { CLI } from "../test/support/cli.ts";
import { load, startServer } from "./served.ts";

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { requests: { type: "string", default: "100000" } },
});
const workspace = await mkdtemp(join(tmpdir(), "whither-"));
const whither = await Whither.open({ workspace });
await whither.import(files);
const { call, stop } = await startServer(CLI, workspace);
const residentBytes = async () => Number(/^process_resident_memory_bytes (.+)/m.exec(await call("/metrics"))![1]);

const all = (await whither.scenes.current()).history.before(Infinity).visits();
/** The questions are the last tenth of the visits, so busy users are asked about as often as they go out. */
const asked = all.last(Math.ceil(all.length / 10));
const latestMs = asked.at(-1)!.atMs;
const random = seededRandom(DEFAULT_SEED);
const anyVisit = () => asked[Math.floor(random() * asked.length)]!;
const question = ({ user, atMs } = anyVisit()) => ({ user, at: formatInstant(atMs) });

async function soak(count: number): Promise<void> {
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
  console.log("requests  resident MiB  workspace MiB");
  for (let tenth = 1; tenth <= 10; tenth++) {
    await load(count / 10, () => deck[Math.floor(random() * deck.length)]!());
    const sizes = [await residentBytes(), (await whither.store.status()).bytes];
    const cells = [(tenth * count) / 10, ...sizes.map((bytes) => (bytes / 2 ** 20).toFixed(1))];
    console.log(cells.map((cell) => String(cell).padStart(10)).join(" "));
  }
}

try {
  await soak(Number(values.requests));
} finally {
  await Promise.all([whither.close(), stop()]);
  await rm(workspace, { recursive: true });
}
