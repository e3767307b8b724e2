import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Whither } from "../../src/workspace/whither.ts";
import { CLI } from "../support/cli.ts";
import { CITY, QUERY } from "../support/scripted-city.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const KEY = "sk-test-0123456789abcdef";
const folder = mkdtempSync(join(tmpdir(), "whither-"));
const workspace = join(folder, "workspace");
const server = await startScriptedServer(scriptedModel());
const ask = (at = QUERY.at) => ["--user", QUERY.user, "--at", at, "--topology", "intent-poi"];
const lines = (text) => text.trim().split("\n").map(JSON.parse);

function predict(...args) {
  const env = {
    PATH: process.env.PATH,
    OPENAI_API_KEY: KEY,
    OPENAI_BASE_URL: server.url,
    WHITHER_WORKSPACE: workspace,
  };
  server.requests.length = 0;
  return new Promise((resolve) =>
    execFile(process.execPath, [CLI, "predict", ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr, sent: [...server.requests] }),
    ),
  );
}

beforeAll(async () => {
  const whither = await Whither.open({ workspace });
  await whither.store.addVisits([CITY]);
  await whither.close();
});

afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

it("sends nothing for a key and a server alone", async () => {
  const { stdout, sent } = await predict(...ask());
  expect(stdout).toContain("the local engine answered");
  expect(sent).toEqual([]);
});

it("shows in a dry run the prompt that is then sent, and reports the cost", async () => {
  const dry = await predict(...ask(), "--model", "m", "--dry-run", "--json");
  expect(dry.sent).toEqual([]);
  expect(lines(dry.stdout).map(({ type }) => type)).toEqual(["prompt", "prompt", "prompt", "estimate"]);
  const real = await predict(...ask(), "--model", "m", "--price", "m=100,200", "--trace");
  expect(real.sent[0]).toMatchObject({
    authorization: `Bearer ${KEY}`,
    body: { messages: lines(dry.stdout)[0].messages },
  });
  expect(real.stderr).toContain('{"rationale":"An errand."');
  expect(real.stderr).toMatch(/intention on m: 1 request, 0 cached; \d+ tokens in, \d+ out; \$0\.0[1-9]/);
});

it("stops a batch at its budget, goes on without asking twice, and replays offline", async () => {
  const batch = join(folder, "queries.jsonl");
  writeFileSync(batch, [2, 3, 4, 5].map((n) => JSON.stringify({ ...QUERY, user: `resident-${n}` })).join("\n"));
  const args = ["--batch", batch, "--topology", "intent-poi", "--model", "m"];
  server.tokens = 0;
  const stopped = await predict(...args, "--budget", "5000");
  expect(stopped).toMatchObject({ code: 1, stderr: expect.stringMatching(/budget.*again/) });
  expect(server.tokens).toBeLessThanOrEqual(5000);
  expect(stopped.sent.length).toBeGreaterThan(0);
  const resumed = await predict(...args);
  expect(stopped.sent.length + resumed.sent.length).toBe(12);
  const replayed = await predict(...args, "--offline");
  const answers = ({ stdout }) => lines(stdout).map(({ places, steps }) => ({ places, steps }));
  expect(answers(replayed)).toEqual(answers(resumed));
  expect(replayed.sent).toEqual([]);
});

it("stops at a bad key with the remedy, and keeps the key out of the output and the workspace", async () => {
  const echo = (status) => ({ status, body: { error: { message: `Bad key ${KEY}` } } });
  server.script = ({ name }) => echo(name === "intention" ? 500 : 401);
  const { code, stdout, stderr } = await predict(
    ...ask("2024-01-23T09:00"),
    "--model",
    "m",
    "--retries",
    "0",
    "--trace",
  );
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/refused the key.*Set OPENAI_API_KEY/);
  expect(stderr).not.toMatch(/^\s+at /m);
  const stored = readdirSync(workspace)
    .map((name) => readFileSync(join(workspace, name), "latin1"))
    .join();
  expect(stored).toContain("Bad key [key]");
  expect(stored + stderr).not.toContain(KEY);
});
