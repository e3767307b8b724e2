import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { evaluate } from "../../src/eval/evaluate.ts";
import { ModelClients } from "../../src/eval/model-clients.ts";
import { checkRun } from "../../src/eval/prepared-run.ts";
import type { SettingsInput } from "../../src/eval/settings.ts";
import { openStore } from "../../src/store/open.ts";
import { scratchPaths } from "../support/scratch.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];
const answer = scriptedModel();
const server = await startScriptedServer(answer);
afterAll(() => server.close());

async function run(name: string, models: SettingsInput["models"], script = answer) {
  server.script = script;
  const line = new ModelClients(path(name));
  const settings = { files, topology: "zhmf", fit: false, limit: 12, lessonLag: 3 };
  const named = models && { model: "scripted", baseUrl: server.url, streamTokens: false, ...models };
  const options = { out: path(`${name}.jsonl`), connect: line.connect };
  return evaluate({ ...settings, models: named }, options).finally(() => line.close());
}

test("the result depends on neither the server's timing nor a stop for budget, and only replies are kept", async () => {
  const summary = await run("steady", { concurrency: 1 });
  expect(summary).toMatchObject({ engine: "llm", model: "scripted", fallbackRate: 0, askedRate: 1 });
  const [requests, tokens] = [server.requests.length, server.tokens];
  expect(summary.tokens).toBe(tokens);

  const jittery = async (request) => sleep((request.index * 37) % 30).then(() => answer(request));
  await expect(run("stopped", { budgetTokens: Math.round(tokens * 0.7) }, jittery)).rejects.toThrow("budget");
  expect(casesIn(path("stopped.jsonl")).length).toBeGreaterThan(0);
  await run("stopped", {}, jittery);
  expect(casesIn(path("stopped.jsonl"))).toEqual(casesIn(path("steady.jsonl")));
  expect(server.requests.length).toBe(2 * requests);

  const store = await openStore(path("stopped"));
  expect(await store.revision()).toMatchObject({ visits: 0, lessons: 0, fitted: 0 });
  await store.close();
});

test("lessons lag only where cases wait on a server", async () => {
  const lagWith = async (models, topology = "full") => (await checkRun({ files, models, topology })).settings.lessonLag;
  expect(await lagWith({ embeddingModel: "hf:local/model" })).toBe(1);
  expect(await lagWith({ embeddingModel: "served" })).toBe(128);
  expect(await lagWith({}, { name: "own", extends: "zhmf", model: "served" })).toBe(32);
});

test("a model that fails shows as fallbacks, and its misses are put down to it", async () => {
  const { fallbackRate, engine, misses, n, acc1 } = await run("broken", { repairs: 0 }, () => "no");
  expect([fallbackRate, engine, misses["model-failure"]]).toEqual([1, "local", Math.round(n * (1 - acc1!))]);
});

test("with no model, or in a dry run, nothing is sent and no workspace is made", async () => {
  const before = server.requests.length;
  await run("keyless", undefined);
  await run("dry", { mode: "dry-run" });
  expect(["keyless", "dry", "dry.jsonl"].map(path).filter(existsSync)).toEqual([]);
  expect(server.requests.length).toBe(before);
});
