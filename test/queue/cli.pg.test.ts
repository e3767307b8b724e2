import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { formatInstant } from "../../src/domain/time.ts";
import { evaluate } from "../../src/eval/evaluate.ts";
import { startWorker } from "../../src/queue/worker.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CITY, casesIn, writeVisits } from "../eval/city.ts";
import { POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { scratchPaths } from "../support/scratch.ts";
import { atRandom, scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { killStarted, rowsQueued, select, startCli, startWorkers, stopWorkers, succeeded, until } from "./processes.ts";

const path = scratchPaths();
const file = writeVisits(path("city.csv"));
const postgres = await startPostgres();
const answer = scriptedModel(atRandom(1));
const server = await startScriptedServer(answer);
afterAll(() => Promise.all([server.close(), postgres.close()]));
afterEach(killStarted);

const whither = (...args) => startCli(args);
const EVAL = ["eval", file, "--topology", "zhmf", "--no-fit", "--model", "scripted", "--base-url", server.url];

test("three workers, one killed and the database restarted, give what one process gives", async () => {
  const models = { model: "scripted", baseUrl: server.url, streamTokens: false };
  const settings = { files: [file], topology: "zhmf", fit: false, lessonLag: 24, models };
  const { n } = await evaluate(settings, { out: path("alone.jsonl") });

  const url = await postgres.freshUrl();
  const workers = await startWorkers(url, 3);
  // Each worker takes two jobs and is held in them, so the kill and the crash are sure to cut work short.
  const held = [];
  server.script = (request) => new Promise((resolve) => held.push(() => resolve(answer(request))));
  const flags = ["--lesson-lag", "24", "--job-size", "2", "--lease", "5", "--out", path("queued.jsonl")];
  const run = whither(...EVAL, ...flags, "--queue", "--workspace", url);
  // Fetches are counted, not active jobs, because a lease can run out on a busy machine.
  const fetches = "select sum(retry_count + 1) as count from whither_queue.job where started_on is not null";
  await until(async () => held.length > 0 && Number((await select(url, fetches))[0].count) >= 3 * 2);
  workers[0].child.kill("SIGKILL");
  await postgres.stop("immediate");
  server.script = answer;
  for (const release of held) release();
  await until(() => [run, ...workers.slice(1)].every(({ stderr }) => stderr.includes("Waiting for it")));
  await postgres.start();

  await succeeded(run);
  const queued = casesIn(path("queued.jsonl"));
  expect(queued.map(({ index }) => index)).toEqual([...Array(n).keys()]);
  expect(queued).toEqual(casesIn(path("alone.jsonl")));
  expect(queued.some(({ learned }) => learned.length > 0)).toBe(true);
  expect(run.stderr).toContain("Online memory keeps its order");
  expect(await rowsQueued(url)).toBe(0);
  expect(await stopWorkers(workers)).toEqual([null, 0, 0]);
});

test("Ctrl-C cancels the jobs and removes them", async () => {
  const url = await postgres.freshUrl();
  await (await startWorker(url)).close();
  const run = whither(...EVAL, "--queue", "--workspace", url);
  await until(async () => (await rowsQueued(url)) > 2);
  run.child.kill("SIGINT");
  expect(await run.ended).toBe(130);
  expect(await rowsQueued(url)).toBe(0);
});

test("a queued batch and a queued sweep give what they give here", async () => {
  const url = await postgres.freshUrl();
  const engine = await Whither.open({ workspace: url });
  onTestFinished(() => engine.close());
  const [worker] = await startWorkers(url, 1);
  await engine.import([file]);
  const queries = CITY.slice(-9).map(({ user, atMs }) => ({ user, at: formatInstant(atMs) }));
  writeFileSync(path("queries.jsonl"), queries.map((query) => JSON.stringify(query)).join("\n"));
  const queued = ["--queue", "--workspace", url];
  const { stdout } = await succeeded(
    whither("predict", "--batch", path("queries.jsonl"), "--job-size", "2", ...queued),
  );
  const answers = stdout.trim().split("\n");
  expect(answers.map((line) => ({ ...JSON.parse(line), id: "" }))).toEqual(
    await Promise.all(queries.map(async (query) => ({ ...(await engine.preview(query)), id: "" }))),
  );

  const vary = ["--vary", "memory=online,frozen", "--job-size", "20"];
  const sweep = await succeeded(whither("sweep", file, ...vary, "--out", path("runs"), "--json", ...queued));
  let jobs = 5;
  for (const { path: log, summary } of JSON.parse(sweep.stdout).runs) {
    const out = path(`${summary.memory}.jsonl`);
    await evaluate(JSON.parse(readFileSync(log, "utf8").split("\n")[0]).settings, { out });
    expect(casesIn(log)).toEqual(casesIn(out));
    jobs += Math.ceil(summary.n / 20);
  }
  await stopWorkers([worker]);
  expect(worker.stderr.match(/done/g)).toHaveLength(jobs);
});

test("a worker says why it cannot start, and hides the password", async () => {
  const url = await postgres.freshUrl();
  await postgres.stop();
  onTestFinished(postgres.start);
  const run = whither("worker", "--workspace", url);
  expect(await run.ended).toBe(1);
  expect(run.stderr).toMatch(/^whither: The database at .* cannot be reached.*\n$/);
  expect(run.stderr).not.toContain(POSTGRES_PASSWORD);
  await expect(startWorker(path("folder"))).rejects.toThrow("kept in PostgreSQL");
});
