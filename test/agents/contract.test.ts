import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { interrupt } from "@langchain/langgraph";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { defineAgent } from "../../agents/agent.ts";
import { defineTopology } from "../../graphs/topology.ts";
import { rankingOf } from "../../src/domain/decisions.ts";
import * as intentionModel from "../../src/ranker/intention-model.ts";
import { predictionFrom } from "../../src/workspace/runs.ts";
import { eventsOf, openCity } from "../support/city.ts";
import { CLI } from "../support/cli.ts";
import { scratchPaths } from "../support/scratch.ts";
import { QUERY } from "../support/scripted-city.ts";

vi.mock("../../src/ranker/intention-model.ts", { spy: true });

const workspace = scratchPaths()("workspace");
const whither = await openCity({ workspace });
const predict = (fields) => whither.preview(QUERY, { topology: defineTopology({ name: "mine", ...fields }) });
const decisionsOf = async (fields) =>
  (await eventsOf(whither.stream(QUERY, { topology: defineTopology({ name: "mine", ...fields }) })))
    .filter(({ type }) => type === "agent-end")
    .map(({ decision }) => decision);

describe("each job has one owner", () => {
  test.each([
    [[], 1],
    [["intention"], 0],
  ])("without %j the category network runs %i times", async (without, times) => {
    intentionModel.inferIntention.mockClear();
    await predict({ extends: "full", without });
    expect(intentionModel.inferIntention).toHaveBeenCalledTimes(times);
  });

  test("the selector scores the candidates that it is given, and the reflector leaves them be", async () => {
    const [, , { candidates }] = await decisionsOf({ extends: "full" });
    const few = candidates.slice(-3);
    const pick = defineAgent({
      name: "pick",
      description: "",
      writes: ["candidates"],
      local: () => ({ candidates: few }),
    });
    for (const earlier of [["activity-planner"], []]) {
      const steps = ["intention", ...earlier, "pick", "location-selector", "reflector"];
      const loop = { from: "reflector", to: "location-selector" };
      const { places } = await predict({ steps, loop, agents: [pick], critique: { outsidePool: 0 } });
      expect(places.map(({ id }) => id).sort()).toEqual(few.toSorted());
    }
  });

  test("a paper's pool is a step of its own, and all that its selector weighs", async () => {
    const [, , { candidates }, { ranking }] = await decisionsOf({ extends: "intent-poi", pool: { size: 7 } });
    expect(ranking.places.map(({ id }) => id).sort()).toEqual(candidates.toSorted());
    expect(candidates).toHaveLength(7);
  });
});

describe("an agent", () => {
  const mood = { mood: z.enum(["calm", "rushed"]) };
  const seer = defineAgent({
    ...{ name: "seer", description: "", slots: mood, uses: ["intent"], writes: ["mood", "notes"] },
    options: z.object({ mood: mood.mood.default("calm"), loud: z.boolean().default(false) }),
    local: (_, { board, options }) => ({ mood: options.mood, notes: { saw: Object.keys(board), options } }),
  });
  const echo = defineAgent({
    ...{ name: "repeat", description: "", slots: mood, needs: ["mood"], writes: ["notes"] },
    local: (_, { board }) => ({ notes: board }),
  });

  test("sees what it declares, with its own options and slots", async () => {
    const steps = [{ topology: "full" }, { agent: "seer", options: { mood: "rushed" } }, "repeat"];
    const decisions = await decisionsOf({ steps, agents: [seer, echo], seer: { mood: "calm", loud: true } });
    expect(decisions.slice(-2).map(({ notes }) => notes)).toEqual([
      { saw: ["intent"], options: { mood: "rushed", loud: true } },
      { mood: "rushed" },
    ]);
  });

  test("is skipped where the step that it needs was", async () => {
    const steps = ["markov", { agent: "seer", when: () => false }, "repeat"];
    expect((await predict({ steps, agents: [seer, echo] })).steps.map(({ id }) => id)).toEqual(["markov"]);
  });

  test("cannot write what it does not declare", async () => {
    const sly = defineAgent({ name: "sly", description: "", writes: ["notes"], local: () => ({ intent: null }) });
    await expect(predict({ steps: ["markov", "sly"], agents: [sly] })).rejects.toThrow('"sly" wrote "intent"');
  });

  test("cannot change a slot in place, and is named if its decision does not fit", async () => {
    const agent = (writes, local) => ({
      steps: ["intention", "sly", "markov"],
      agents: [defineAgent({ name: "sly", description: "", needs: ["intent"], writes, local })],
    });
    const { intention } = await predict(agent([], (_, { board }) => void board.intent.categories.splice(0)));
    expect(intention.categories).not.toEqual([]);
    await expect(predict(agent(["candidates"], () => ({ candidates: [7] })))).rejects.toThrow(
      /decision of "sly".*"candidates.0"/,
    );
  });

  test.each([
    [{ seer: { mod: 1 } }, '"mod"'],
    [{ seer: { mood: "glum" } }, '"mood"'],
    [{ sear: {} }, '"sear"'],
    [{ engines: { sear: "llm" } }, '"engines" names "sear"'],
    [{ models: { sear: "x" } }, '"models" names "sear"'],
    [{ prompts: { sear: {} } }, '"sear"'],
    [{ steps: [{ agent: "markov", options: { peers: {} } }] }, '"peers"'],
    [{ steps: [{ topology: "full", options: { peer: {} } }] }, '"peer"'],
    [{ steps: ["markov", { agent: "vote", options: { weights: { markof: 2 } } }] }, '"markof"'],
    [{ agents: [seer, { ...echo, needs: ["moody"] }] }, '"moody"'],
  ])("is refused %j", (fields, message) => {
    expect(() => defineTopology({ name: "mine", steps: ["markov", "seer"], agents: [seer], ...fields })).toThrow(
      message,
    );
  });

  test("that is absent can still be given options, so that a sweep can cross them", async () => {
    const absent = { peers: { count: 1 }, engines: { profiler: "llm" }, prompts: { profile: { system: "x" } } };
    const { places } = await predict({ steps: ["markov"], agents: [seer], seer: { loud: true }, ...absent });
    expect(places).toEqual((await predict({ steps: ["markov"] })).places);
  });
});

describe("an interrupt", () => {
  const asker = defineAgent({
    ...{ name: "asker", description: "", needs: ["ranking"], writes: ["ranking"] },
    local: (_, { board }) => ({ ranking: rankingOf(board.ranking.places.slice(0, interrupt("Keep two?") ? 2 : 1)) }),
  });
  const flat = defineTopology({ name: "asking", steps: ["markov", "asker"], agents: [asker] });

  test.each([
    [flat, true, 2],
    [defineTopology({ name: "nested", steps: [{ topology: flat }] }), false, 1],
  ])("pauses $name until it is answered", async (topology, answer, count) => {
    const { id, interrupts } = (await eventsOf(whither.stream(QUERY, { topology }))).at(-1);
    expect(interrupts).toMatchObject([{ value: "Keep two?" }]);
    const { places, steps } = await predictionFrom(whither.runs.resume(id, { topology, answer }));
    expect([places.length, steps.length]).toEqual([count, 2]);
    await expect(predictionFrom(whither.runs.resume(id, { topology, answer }))).rejects.toThrow("not waiting");
  });

  test("is refused in words where nothing can pause", () =>
    expect(whither.preview(QUERY, { topology: flat })).rejects.toThrow("cannot pause"));
});

test("the command names the file and line of an agent's error, in a folder that is no package", async () => {
  const file = `${workspace}-broken.ts`;
  const declared = `needs: [], uses: [], writes: ["ranking"], prompts: [], slots: {}, description: ""`;
  writeFileSync(
    file,
    `import { z } from ${JSON.stringify(import.meta.resolve("zod").replace("file://", ""))};
const local = (): never => {
  throw new Error("no luck");
};
export default { name: "x", steps: ["broken"], agents: [{ name: "broken", ${declared}, options: z.object({}), local }] };`,
  );
  const args = [CLI, "predict", "--user", "resident-1", "--workspace", workspace, "--topology", file];
  const { stderr } = await promisify(execFile)(process.execPath, args).catch((error) => error);
  expect(stderr).toMatch(/no luck\n.*broken\.ts:3:/);
  expect(stderr.length).toBeLessThan(4000);
});
