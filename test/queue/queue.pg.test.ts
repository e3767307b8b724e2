import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { topologyOf } from "../../graphs/topologies/index.ts";
import { defineTopology } from "../../graphs/topology.ts";
import { WhitherError } from "../../src/domain/errors.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { ModelClients } from "../../src/eval/model-clients.ts";
import { readRunLog } from "../../src/eval/run-log.ts";
import { search } from "../../src/eval/search/search.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { openQueue, startWorker } from "../../src/queue/index.ts";
import { withStore } from "../../src/store/open.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CITY, casesIn, writeVisits } from "../eval/city.ts";
import { startPostgres } from "../support/postgres.ts";
import { scratchPaths } from "../support/scratch.ts";
import { atRandom, scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { rowsQueued, select, until } from "./processes.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];
const postgres = await startPostgres();
afterAll(() => postgres.close());

/** A workspace with workers on it, a scripted model, and a way to evaluate there. */
async function cluster(count = 2, optionsFor = (_server) => ({})) {
  const url = await postgres.freshUrl();
  const server = await startScriptedServer(scriptedModel(atRandom(1)));
  const notes = [];
  const options = { ...optionsFor(server), notify: (text) => notes.push(text) };
  const workers = await Promise.all(Array.from({ length: count }, () => startWorker(url, options)));
  onTestFinished(async () => void (await Promise.all([server, ...workers].map((one) => one.close()))));
  const models = { model: "scripted", baseUrl: server.url, streamTokens: false };
  const chat = { files, topology: "zhmf", fit: false, limit: 16, memory: "frozen", models };
  async function queued(settings, queueOptions = {}, out = undefined) {
    const queue = await openQueue(url, { jobSize: 2, ...queueOptions });
    const line = new ModelClients(url, { budget: queue.budget });
    await evaluate(settings, { out, score: queue.score, connect: line.connect }).finally(() =>
      Promise.all([queue.close(), line.close()]),
    );
    return line.clients[0]?.usage();
  }
  return { url, server, notes, chat, queued };
}

const total = (usage, field) => usage.reduce((sum, row) => sum + row[field], 0);

test("processes that reach an empty database together all open the queue", async () => {
  for (let round = 0; round < 8; round++) {
    const url = await postgres.freshUrl();
    const opened = await Promise.allSettled(Array.from({ length: 8 }, () => openQueue(url)));
    await Promise.all(opened.map(({ value }) => value?.close()));
    expect(opened.flatMap(({ reason }) => reason?.message ?? [])).toEqual([]);
  }
});

test("a search gives the same on the workers as here", async () => {
  const { url } = await cluster();
  const queue = await openQueue(url);
  const found = async (out, score) => {
    const dimensions = [dimensionOf("topology=popular,markov,time-aware")];
    const { finalists, race } = await search({ files, topology: "nearest" }, dimensions, { out, score, jobs: 1 });
    return { finalists, race };
  };
  expect(await found(path("queued"), queue.score).finally(queue.close)).toEqual(await found(path("here"), undefined));
});

test("online memory gives the same cases whatever the lag, the job size and where the log was cut", async () => {
  const { queued } = await cluster();
  const sizes = fc.record({
    lessonLag: fc.integer({ min: 1, max: 12 }),
    jobSize: fc.integer({ min: 3, max: 9 }),
    kept: fc.integer({ min: 0, max: 15 }),
  });
  await fc.assert(
    fc.asyncProperty(sizes, async ({ lessonLag, jobSize, kept }) => {
      const settings = { files, fit: false, limit: 30, lessonLag };
      await evaluate(settings, { out: path("alone.jsonl"), overwrite: true });
      const { header, lines } = await readRunLog(path("alone.jsonl"));
      expect(lines.some(({ learned }) => learned.length > 0)).toBe(true);
      writeFileSync(
        path("cut.jsonl"),
        [header, ...lines.slice(0, kept)].map((line) => `${JSON.stringify(line)}\n`).join(""),
      );
      await queued(settings, { jobSize }, path("cut.jsonl"));
      expect(casesIn(path("cut.jsonl"))).toEqual(casesIn(path("alone.jsonl")));
    }),
    { seed: 1, numRuns: 5, endOnFailure: true },
  );
});

test("workers share one cache and one budget, and their usage adds up", async () => {
  const { url, server, chat, queued } = await cluster(3);
  const usage = await queued(chat, {}, path("whole.jsonl"));
  const [requests, tokens] = [server.requests.length, server.tokens];
  expect([total(usage, "requests"), total(usage, "inputTokens") + total(usage, "outputTokens")]).toEqual([
    requests,
    tokens,
  ]);
  expect(total(await queued(chat, { jobSize: 5 }), "cached")).toBe(requests);
  expect(server.requests.length).toBe(requests);

  await select(url, "delete from whither.replies");
  const budgetTokens = Math.round(tokens * 0.8);
  await expect(queued(chat, { budgetTokens }, path("spent.jsonl"))).rejects.toMatchObject({ code: "budget-spent" });
  expect(server.tokens - tokens).toBeLessThanOrEqual(budgetTokens);
  expect(server.tokens - tokens).toBeGreaterThan(budgetTokens / 4);
  expect(await rowsQueued(url)).toBe(0);
  await queued(chat, {}, path("spent.jsonl"));
  expect(casesIn(path("spent.jsonl"))).toEqual(casesIn(path("whole.jsonl")));
});

test("a worker sends its key only to the servers that it was given", async () => {
  const apiKey = "the-workers-own-key";
  const { server, chat, queued } = await cluster(1, ({ url }) => ({ apiKey, baseUrls: [`${url}/`] }));
  const other = await startScriptedServer(scriptedModel());
  onTestFinished(other.close);
  await queued({ ...chat, limit: 1 });
  await queued({ ...chat, limit: 1, models: { ...chat.models, baseUrl: other.url } });
  const keysAt = ({ requests }) => [...new Set(requests.map(({ authorization }) => authorization))];
  expect([keysAt(server), keysAt(other)]).toEqual([[`Bearer ${apiKey}`], ["Bearer none"]]);
});

test("a job that outlasts its lease is not taken from a worker that is alive", async () => {
  const { server, chat, notes, queued } = await cluster();
  const answer = server.script;
  server.script = (request) => sleep(request.index === 0 ? 5500 : 0).then(() => answer(request));
  await queued({ ...chat, limit: 1 }, { leaseSeconds: 3 });
  expect(server.requests.length).toBe(2);
  expect(notes).not.toContainEqual(expect.stringContaining("failed"));
});

test("forget cancels a run, empties the queue and stops its requests, though the user was never stored", async () => {
  const { url, server, chat, notes, queued } = await cluster(1);
  const answer = server.script;
  const held = [];
  server.script = (request) => new Promise((resolve) => held.push(() => resolve(answer(request))));
  const run = queued(chat).catch((error) => error);
  await until(() => held.length === 4);
  await withStore(url, (store) => store.forget(CITY[0].user));
  expect(await rowsQueued(url)).toBe(0);
  expect((await run).message).toContain("was cancelled");
  await sleep(2000);
  for (const release of held) release();
  await until(() => notes.filter((note) => note.endsWith("cancelled.")).length === 2);
  expect(server.requests.length).toBe(4);
  expect(await select(url, "select key from whither.replies")).toEqual([]);
});

test("what a killed command left is removed once it is stale, and a live run is left alone", async () => {
  const { url, chat, queued } = await cluster(0);
  const run = queued(chat).catch((error) => error);
  await until(async () => (await rowsQueued(url).catch(() => 0)) === 8 + 2);
  const other = await openQueue(url);
  await other.close();
  expect(await rowsQueued(url)).toBe(8 + 2);
  await until(async () => {
    await select(url, "update whither_queue.runs set seen_at = now() - interval '11 minutes'");
    await (await openQueue(url)).close();
    return (await rowsQueued(url)) === 0;
  });
  expect((await run).message).toContain("out of touch");
});

function topologyWith(local) {
  const agent = defineAgent({
    name: "own",
    description: "",
    needs: ["ranking"],
    writes: ["ranking"],
    gather: () => null,
    local,
  });
  const base = topologyOf("markov");
  return defineTopology({ name: "mine", extends: base, steps: [...base.steps, "own"], agents: [agent] });
}

test.concurrent.for([
  { fault: new Error("Broken."), mends: 2, tries: 3, answered: 3, error: undefined },
  { fault: new Error("Broken."), mends: 9, tries: 4, answered: 1, error: "items 2 to 2 failed 4 times. Broken." },
  {
    fault: new WhitherError("invalid-input", "No.", "Mend it."),
    mends: 9,
    tries: 1,
    answered: 1,
    error: "No. Mend it.",
  },
  { lacksAgent: true, mends: 0, tries: 0, answered: 0, error: 'has no agent "own"' },
  { isOutdated: true, mends: 0, tries: 0, answered: 0, error: "runs other code" },
])("a failing job is tried again unless that is pointless, and then reported: $error", async (expected, { expect }) => {
  let tries = 0;
  const topology = topologyWith((_, { board, scene }) => {
    if (scene.query.top === 2 && tries++ < expected.mends) throw expected.fault;
    return { ranking: board.ranking };
  });
  const url = await postgres.freshUrl();
  const whither = await Whither.open({ workspace: url });
  await whither.store.addVisits([CITY]).finally(() => whither.close());
  const own = expected.isOutdated ? topologyWith((_, { board }) => ({ ranking: board.ranking })) : topology;
  const worker = await startWorker(url, { topologies: expected.lacksAgent ? [] : [own] });
  const queue = await openQueue(url, { jobSize: 1 });
  const queries = [1, 2, 3].map((top) => ({ user: CITY[0].user, top }));
  let [answered, error] = [0, undefined];
  try {
    for await (const _ of queue.predictBatch(queries, { topology })) answered++;
  } catch (failure) {
    error = failure.message;
  }
  await Promise.all([queue.close(), worker.close()]);
  expect({ tries, answered, error }).toEqual({
    tries: expected.tries,
    answered: expected.answered,
    error: expected.error && expect.stringContaining(expected.error),
  });
});
