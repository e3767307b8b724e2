import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { expect, onTestFinished, test } from "vitest";
import { defineTopology } from "../../graphs/topology.ts";
import { describeTranscript } from "../../src/cli/transcript-view.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CITY, openScripted, QUERY } from "../support/scripted-city.ts";
import { atRandom, scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const run = (...args) => promisify(execFile)(process.execPath, [CLI, ...args]);

async function openCity(models) {
  const workspace = scratchFolder();
  const whither = await Whither.open({ workspace, models });
  onTestFinished(() => whither.close());
  await whither.store.addVisits([CITY]);
  return { workspace, whither };
}

/** With no time given, the local engine is unsure. */
const UNSURE = { user: QUERY.user };

test.each([
  ["single-prompt", ["analyst"], 1],
  ["cascade", ["small", "large"], 2],
  ["self-consistency", Array(5).fill("analyst"), 5],
  ["debate", ["habits", "surroundings", "habits", "surroundings", "judge"], 5],
  ["tool-analyst", ["analyst"], 2],
])("%s runs against a server with no fallback", async (topology, asking, calls) => {
  const { whither, server } = await openScripted(scriptedModel(atRandom(1)), { agentModels: { large: "large" } });
  const { steps, places } = await whither.predict(UNSURE, { topology });
  expect(steps.filter(({ model }) => model).map(({ id }) => id)).toEqual(asking);
  expect(steps.filter(({ fallback, repairs }) => fallback || repairs)).toEqual([]);
  expect([server.requests.length, places.length]).toEqual([calls, 10]);
});

test("a model object runs zhmf, a callback sees every prompt, and trace shows the replies", async () => {
  const responses = [
    "Lunch, \u001b[2JI think.",
    '{"categories":[2,1,3,4,5,6,7]}',
    JSON.stringify({ places: [...Array(21).keys()] }),
  ];
  const { workspace, whither } = await openCity({ model: new FakeListChatModel({ responses }) });
  const seen = [];
  const handleChatModelStart = (_, [messages]) => seen.push(messages.map(({ text }) => text));
  const { steps } = await whither.predict(QUERY, {
    topology: "zhmf",
    id: "mine",
    callbacks: [{ handleChatModelStart }],
  });
  await awaitAllCallbacks();
  expect(steps.filter(({ model }) => model)).toMatchObject([{ engine: "llm", repairs: 1 }, { engine: "llm" }]);

  const transcript = JSON.parse((await run("trace", "mine", "--workspace", workspace, "--json")).stdout);
  const prompts = transcript.flatMap(({ exchanges }) => exchanges).filter(({ type }) => type === "prompt");
  expect(seen).toEqual(prompts.map(({ messages }) => messages.map(({ content }) => content)));
  expect(seen).toHaveLength(3);
  const { stdout } = await run("trace", "mine", "--workspace", workspace);
  for (const part of ["Lunch,  [2JI think.", ...responses.slice(1), 'repair 1 of "activity" to FakeListChatModel']) {
    expect(stdout).toContain(part);
  }
  await expect(run("trace", "theirs", "--workspace", workspace)).rejects.toThrow(/whither: .*theirs/);
});

test("the tree nests topologies, and shows tool calls and skipped steps", async () => {
  const { whither } = await openScripted();
  const treeOf = async (topology) =>
    describeTranscript("Run", await whither.runs.transcript((await whither.predict(UNSURE, { topology })).id));
  const tree = await treeOf("tool-analyst");
  expect(tree).toMatch(/^Run\n├─ local\n│ {2}├─ profiler: local, /);
  expect(tree).toMatch(/\n {3}├─ tool what_follows\(\{\}\)\n {3}│ {2}└─ This person: /);
  expect(tree.match(/\[system\]/g)).toHaveLength(1);
  expect(
    await treeOf(
      defineTopology({ extends: "cascade", name: "sure", steps: { large: { when: { confidence: { below: 0 } } } } }),
    ),
  ).toContain("└─ large (analyst): skipped.");
});

test("the command uses a model that only a step names, with the flags' sampling", async () => {
  const server = await startScriptedServer(scriptedModel());
  onTestFinished(() => server.close());
  const { workspace } = await openCity();
  const file = join(workspace, "own.json");
  const steps = [{ agent: "location-selector", options: { model: "own" } }];
  writeFileSync(file, JSON.stringify({ name: "own", steps, models: { "location-selector": "common" } }));
  const args = [
    "predict",
    "--workspace",
    workspace,
    "--user",
    QUERY.user,
    "--topology",
    file,
    "--base-url",
    server.url,
  ];
  args.push("--engine", "llm", "--temperature", "0.5", "--seed", "3", "--reasoning-effort", "low");
  await run(...args);
  expect(server.requests).toMatchObject([
    { body: { model: "own", temperature: 0.5, seed: 3, reasoning_effort: "low" } },
  ]);
  expect((await run(...args, "--dry-run")).stdout).toMatch(/location-selector to own, about .* \(cached\)\n\[system\]/);
});
