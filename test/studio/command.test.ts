import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { graphsToServe } from "../../src/studio/config.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CLI } from "../support/cli.ts";
import { startDevServer } from "../support/dev-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CITY, QUERY } from "../support/scripted-city.ts";

const run = (cwd, ...args) => promisify(execFile)(process.execPath, [CLI, ...args], { cwd });

const filesHolding = (text, folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));

test("its threads lie in the workspace, where forget deletes them once it has stopped", async () => {
  const folder = join(scratchFolder(), "my visits");
  const workspace = join(folder, ".whither");
  const whither = await Whither.open({ workspace });
  await whither.store.addVisits([CITY]);
  await whither.close();
  const env = { LANGSMITH_TRACING: "true", LANGSMITH_API_KEY: "none", LANGSMITH_ENDPOINT: "http://127.0.0.1:9" };
  const { client, apiUrl, close } = await startDevServer(folder, "", { env });
  onTestFinished(close);
  expect((await (await fetch(`${apiUrl}/info`)).json()).flags.langsmith).toBe(false);
  const user = "resident-12";
  await client.runs.wait((await client.threads.create()).thread_id, "full", { input: { ...QUERY, user } });

  const forget = () => run(folder, "forget", "--user", user, "--workspace", workspace);
  await expect(forget()).rejects.toThrow(/Studio is running/);
  await expect(run(folder, "studio", "--workspace", workspace, "--port", "0", "--no-browser")).rejects.toThrow(
    /Studio is running/,
  );
  expect(await close()).toBe(0);
  expect(statSync(join(workspace, "studio")).mode & 0o077).toBe(0);
  expect(filesHolding(user, join(workspace, "studio"))).not.toEqual([]);
  await forget();
  expect(filesHolding(user, folder)).toEqual([]);
});

test("a mistake is refused before anything starts", async () => {
  const folder = scratchFolder();
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  onTestFinished(() => void taken.close());
  for (const [args, cause] of [
    [["--port", String(taken.address().port)], /cannot be used.*Give another --port/],
    [["--workspace", "typo"], /no workspace/],
    [["--topology", "typo.json"], /could not be loaded/],
    [["--engine", "llm"], /needs a chat model/],
  ]) {
    await expect(run(folder, "studio", "--no-browser", "--port", "0", ...args)).rejects.toThrow(cause);
  }
  expect(existsSync(join(folder, "typo"))).toBe(false);
});

test("a file takes the place of a built-in graph of its name, but not of another file", async () => {
  const files = ["one", "other"].map((name) => {
    const folder = join(scratchFolder(), name);
    mkdirSync(folder);
    writeFileSync(join(folder, "topology.json"), JSON.stringify({ name: "intent-poi", extends: "zhmf" }));
    return join(folder, "topology.json");
  });
  expect((await graphsToServe([files[0]])).get("intent_poi")).toBe(files[0]);
  await expect(graphsToServe(files)).rejects.toThrow(/Two graphs would be called intent_poi/);
});
