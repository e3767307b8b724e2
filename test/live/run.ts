// Runs both papers, the hybrid engine and the chat topologies against a real open-weights model, through `whither eval`.
// Usage: npm run test:live -- FOLDER-WITH-train-val-test.csv [--cases N] [--base-url URL --model NAME]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import type { Usage } from "../../src/chat/usage.ts";
import { Tally } from "../../src/collections/tally.ts";
import { startOllama } from "./ollama.ts";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cases: { type: "string", default: "100" },
    users: { type: "string", default: "24" },
    only: { type: "string", multiple: true },
    // Weights, logs and cached replies stay here, so a run that is stopped goes on where it was.
    work: { type: "string", default: join(tmpdir(), "whither-live") },
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct" },
    // The first model of the cascade.
    "small-model": { type: "string", default: "HuggingFaceTB/SmolLM2-135M-Instruct" },
    "embedding-model": { type: "string", default: "sentence-transformers/all-MiniLM-L6-v2" },
    "base-url": { type: "string" },
    "paper-sizes": { type: "boolean", default: false },
    threads: { type: "string", default: "1" },
  },
});
const [data = "../shared/data/nyc"] = positionals;

/** Copies the rows of the users with the most validation trips, so that few profiles need writing. */
async function writeSubset(): Promise<string[]> {
  const names = ["train.csv", "val.csv", "test.csv"];
  const files = await Promise.all(
    names.map(async (name) => (await readFile(join(data, name), "utf8")).trim().split("\n")),
  );
  const trips = new Set(files[1]!.slice(1).map((line) => /\b\d+_\d+\b/.exec(line)![0]));
  const users = new Map(Tally.of(trips, (trip) => trip.split("_")[0]).top(Number(flags.users)));
  await mkdir(flags.work, { recursive: true });
  return Promise.all(
    names.map(async (name, at) => {
      const kept = files[at]!.filter((line, row) => row === 0 || users.has(line.split(",")[0]));
      await writeFile(join(flags.work, name), kept.join("\n"));
      return join(flags.work, name);
    }),
  );
}

/** Lists shorter than the papers' more than halve the time on a CPU. */
const SHORT = {
  "intent-poi": { pool: { size: 15 }, selector: { ranked: 5 } },
  zhmf: { pool: { size: 12 }, planner: { categories: 5, recentVisits: 5, similarTrips: 2 }, selector: { ranked: 5 } },
};

async function topologyFor(name: keyof typeof SHORT): Promise<string> {
  if (flags["paper-sizes"]) return name;
  const path = join(flags.work, `${name}.json`);
  await writeFile(path, JSON.stringify({ name: `${name}-short`, extends: name, ...SHORT[name] }));
  return path;
}

/** Our own Ollama, unless another server is named. Its port is remembered, because cached replies name their server. */
async function connect() {
  const { model, "small-model": small, "embedding-model": embedder, "base-url": url } = flags;
  if (url) return { url, model, small, embedder, stop: () => {} };
  const portFile = join(flags.work, "port");
  const port = Number(await readFile(portFile, "utf8").catch(() => 0));
  const ollama = await startOllama(join(flags.work, "ollama"), { port, threads: Number(flags.threads) });
  await writeFile(portFile, new URL(ollama.url).port);
  return {
    ...ollama,
    model: await ollama.serve(model, "chat"),
    small: await ollama.serve(small, "chat"),
    embedder: await ollama.serve(embedder, "embedding"),
  };
}

async function evaluate(name: string, options: string[]) {
  const cli = ["--import", "tsx", join(import.meta.dirname, "../../src/cli/main.ts"), "eval", ...files];
  const cases = ["--protocol", "trip-end", "--split", "val", "--limit", flags.cases, "--lesson-lag", "8", "--no-fit"];
  const output = [
    "--workspace",
    join(flags.work, "replies"),
    "--out",
    join(flags.work, `${name}.jsonl`),
    "--overwrite",
    "--json",
  ];
  const child = spawn(process.execPath, [...cli, ...cases, ...output, ...options]);
  child.stderr.pipe(process.stderr, { end: false });
  let notes = "";
  child.stderr.on("data", (note) => (notes += note));
  const [summary, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  assert.equal(code, 0, `${name} failed`);
  const { usage = [] } = JSON.parse(/^\{"type":"usage".*/m.exec(notes)?.[0] ?? "{}") as { usage?: Usage[] };
  const chats = usage.filter(({ model }) => model !== server.embedder);
  return { ...JSON.parse(summary), calls: chats.reduce((sum, { requests, cached }) => sum + requests + cached, 0) };
}

const files = await writeSubset();
const server = await connect();
const chat = ["--model", server.model, "--base-url", server.url, "--reply-schema", "bounded"];
const paced = [...chat, "--concurrency", "1", "--timeout", "300"];
const published = [...paced, "--embedding-model", server.embedder];
const RUNS = {
  "intent-poi": ["--topology", await topologyFor("intent-poi"), ...published],
  zhmf: ["--topology", await topologyFor("zhmf"), ...published],
  hybrid: paced,
  "single-prompt": ["--topology", "single-prompt", ...paced],
  cascade: ["--topology", "cascade", "--agent-model", `small=${server.small}`, ...paced],
  "self-consistency": ["--topology", "self-consistency", "--seed", "1", ...paced],
  debate: ["--topology", "debate", ...paced],
  "tool-analyst": ["--topology", "tool-analyst", ...paced],
  local: [],
};

const rows = [];
for (const [name, options] of Object.entries(RUNS).filter(([name]) => flags.only?.includes(name) ?? true)) {
  const { n, acc1, acc5, mrr20, askedRate, mendedRate, fallbackRate, tokens, calls } = await evaluate(name, options);
  rows.push({
    name,
    n,
    acc1,
    acc5,
    mrr20,
    askedRate,
    mendedRate,
    fallbackRate,
    callsPerCase: calls / n,
    tokensPerCase: Math.round(tokens / n),
  });
  assert.equal(n, Number(flags.cases), "too few cases: raise --users");
  if (name !== "local") assert.ok(fallbackRate < askedRate, `the model answered no case of ${name}`);
}
server.stop();
console.log(
  `${server.model} and ${server.embedder} at ${server.url}; trip-end validation cases of ${flags.users} users`,
);
console.table(rows);
