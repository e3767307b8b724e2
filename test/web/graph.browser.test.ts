import { expect, it, onTestFinished } from "vitest";
import { defineTopology } from "../../graphs/topology.ts";
import { generateCity } from "../../src/datasets/generated-city.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { intend, openPage, PHONE } from "./harness.ts";

const AGENTS = ["profiler", "intention", "activity-planner", "location-selector", "reflector"];

it("lights each agent in turn, round the loop too", async () => {
  const loop = { from: "reflector", to: "activity-planner" };
  const doubting = defineTopology({ name: "doubting", steps: AGENTS, loop, critique: { outsidePool: 0 } });
  const view = { reducedMotion: "no-preference" };
  const { page, whither, press, texts } = await openPage({ settings: { topologies: [doubting] }, view });
  // Enough places for the pool to be full, so that the reflector can ask for a wider one.
  await whither.store.addVisits(generateCity({ days: 21 }));
  const lit = await page.evaluateHandle(() => {
    const agents = [];
    new MutationObserver(() => {
      const agent = document.querySelector('[data-state="working"]')?.dataset.agent;
      if (agent && agent !== agents.at(-1)) agents.push(agent);
    }).observe(document.body, { subtree: true, attributeFilter: ["data-state"] });
    return agents;
  });
  await press("Predict");
  expect(await lit.jsonValue()).toEqual([...AGENTS, ...AGENTS.slice(2)]);
  expect(await texts(".loop.taken")).toEqual(["sent back once"]);
});

it("draws branches, skipped steps, samples and subgraphs, and edits beside a parallel step", async () => {
  const everything = defineTopology({
    name: "everything",
    steps: [
      "intention",
      "profiler",
      { agent: "location-selector", samples: 3 },
      "vote",
      { id: "unsure", topology: "full", when: { confidence: { below: 1 } } },
      { id: "never", topology: "zhmf", when: { historyLength: { below: 1 } } },
      { agent: "markov", when: { historyLength: { below: 1 } } },
    ],
    parallel: [["intention", "profiler"]],
  });
  const opened = await openPage({ settings: { topologies: [everything] }, view: PHONE });
  const { page, text, texts, barriers } = opened;
  expect(await texts(".steps:has(> .step + .step) b")).toEqual(["Intention", "Profiler"]);
  expect([await texts(".samples"), (await texts(".condition")).length]).toEqual([["×3"], 3]);
  expect(await texts('.subgraph[data-state="entered"] [data-state="done"]')).toHaveLength(5);
  expect(await texts('[data-state="skipped"] > :is(b, .caption)')).toEqual([
    expect.stringContaining("never: zhmf"),
    "Markov",
  ]);
  expect([await page.evaluate(() => document.documentElement.scrollWidth), await barriers()]).toEqual([360, []]);
  const isCramped = (names) => names.some((name) => name.offsetWidth > name.parentElement.offsetWidth);
  expect(await page.locator(".node > b").evaluateAll(isCramped)).toBe(false);

  await page.click('.node[data-agent="markov"]');
  expect(await text("dialog")).toMatch(/Skipped: .*history/);
  await page.keyboard.press("Escape");
  await page.click('.node[data-agent="location-selector"] >> nth=0');
  expect(await texts("dialog h3")).toEqual([1, 2, 3].map((sample) => expect.stringContaining(`sample ${sample}`)));
  await page.keyboard.press("Escape");

  expect(await texts(".edit")).toHaveLength(1);
  await intend(opened, "Gym");
  expect(await texts('[data-state="kept"] small')).toEqual(["edited", "checkpoint"]);
});

it("opens an agent's prompts and replies, and forecasts with a chat model only when asked", async () => {
  const model = await startScriptedServer(scriptedModel());
  onTestFinished(() => model.close());
  const workspace = { models: { model: "scripted", engine: "llm", baseUrl: model.url } };
  const { page, press, text, texts, barriers } = await openPage({ workspace });
  await page.press('.node[data-agent="intention"]', "Enter");
  const { body } = model.requests.find(({ name }) => name === "intention");
  for (const { content } of body.messages) expect(await text("dialog")).toContain(content);
  expect(await text("dialog")).toContain('{"rationale":"An errand."');
  expect([await text("dialog"), await barriers()]).toEqual([expect.not.stringContaining('{"profile":"Habits'), []]);
  await press("Close");

  expect(await texts(".stop")).toEqual([]);
  await press("Forecast, with more model calls");
  expect(await texts(".stop")).not.toEqual([]);
});
