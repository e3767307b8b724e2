import { readdirSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { DEMO_QUERY, openDemo } from "../../src/workspace/demo.ts";
import { startDevServer } from "../support/dev-server.ts";
import { blocksOf } from "../support/manual.ts";
import { scratchPaths } from "../support/scratch.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const scratch = scratchPaths();
const folder = scratch("project");
const server = await startScriptedServer(scriptedModel());
const mine = {
  name: "mine",
  steps: [
    { id: "first", topology: "full" },
    { id: "second", agent: "location-selector", when: { confidence: { below: 0.4 } } },
  ],
};
writeFileSync(scratch("mine.json"), JSON.stringify(mine));
writeFileSync(scratch("narrow.json"), blocksOf("docs/studio.md", "json")[0]);
const args = ["--topology", "../mine.json", "--topology", "../narrow.json", "--base-url", server.url];
const { apiUrl, client, close } = await startDevServer(folder, "", { args });
afterAll(() => Promise.all([close(), server.close()]));

const newThread = async () => (await client.threads.create()).thread_id;
const ids = ({ prediction }) => prediction.places.map(({ id }) => id);

test("it lists the graphs, with a form whose fields are described and whose defaults work", async () => {
  const assistants = await client.assistants.search({ limit: 20 });
  expect(assistants.map(({ graph_id }) => graph_id).sort()).toEqual(
    ["feedback", "mine", "narrow", ...TOPOLOGIES.map(({ name }) => name.replaceAll("-", "_"))].sort(),
  );
  const { assistant_id } = assistants.find(({ graph_id }) => graph_id === "full");
  const { input_schema, output_schema } = await client.assistants.getSchemas(assistant_id);
  expect(input_schema.properties).toMatchObject({
    user: { type: "string", description: expect.any(String), default: DEMO_QUERY.user },
    at: { description: expect.any(String), default: DEMO_QUERY.at },
  });
  expect(Object.keys(output_schema.properties)).toEqual(["prediction"]);
  const feedback = await client.assistants.getSchemas(
    assistants.find(({ graph_id }) => graph_id === "feedback").assistant_id,
  );
  expect(Object.keys(feedback.input_schema.properties)).toEqual(expect.arrayContaining(["user", "place", "at"]));
  const { nodes } = await client.assistants.getGraph(assistant_id);
  expect(nodes.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["profiler", "intention", "activity-planner", "location-selector", "reflector"]),
  );
});

test("a run streams each agent, gives the library's ranking, and leaves nothing behind for the thread's next run", async () => {
  const thread = await newThread();
  const events = [];
  for await (const { event, data } of client.runs.stream(thread, "full", { input: DEMO_QUERY, streamMode: "custom" })) {
    if (event === "custom") events.push(data);
  }
  const expected = await (await openDemo()).preview(DEMO_QUERY);
  expect(events.filter(({ type }) => type === "agent-end").map(({ agent }) => agent)).toEqual(
    expected.steps.map(({ agent }) => agent),
  );
  expect(events.at(-1).prediction.places).toEqual(expected.places);

  const { prediction } = await client.runs.wait(thread, "full", { input: { user: "resident-2" } });
  expect([prediction.user, prediction.at, prediction.steps.length]).toEqual(["resident-2", null, 5]);
});

test("a run is interrupted, edited, resumed and forked", async () => {
  const thread = await newThread();
  await client.runs.wait(thread, "full", { input: DEMO_QUERY, interruptAfter: ["intention"] });
  const paused = await client.threads.getState(thread);
  expect([paused.next, paused.values.prediction]).toEqual([["activity-planner"], null]);

  const intent = { ...paused.values.intent, categories: [{ category: "Gym", probability: 0.95 }] };
  await client.threads.updateState(thread, { values: { intent }, asNode: "intention" });
  const edited = await client.runs.wait(thread, "full", { input: null });
  expect(edited.prediction.places[0].category).toBe("Gym");

  const forked = await client.runs.wait(thread, "full", { input: null, checkpointId: paused.checkpoint.checkpoint_id });
  expect(ids(forked)).toEqual(ids(await client.runs.wait(await newThread(), "full", { input: DEMO_QUERY })));
  expect(ids(forked)).not.toEqual(ids(edited));
});

async function streamed(graph, options) {
  const parts = [];
  for await (const part of client.runs.stream(await newThread(), graph, { input: DEMO_QUERY, ...options }))
    parts.push(part);
  return parts;
}

async function pausedAfter(step) {
  const thread = await newThread();
  await client.runs.wait(thread, "full", { input: DEMO_QUERY, interruptAfter: [step] });
  const { values } = await client.threads.getState(thread);
  const resumeWith = async (edit) => {
    await client.threads.updateState(thread, { values: edit, asNode: step });
    return client.runs.wait(thread, "full", { input: null });
  };
  return { values, resumeWith };
}

test("two assistants of one graph give different answers", async () => {
  const answerOf = async (context) => {
    const { assistant_id } = await client.assistants.create({ graphId: "zhmf", context });
    return ids(await client.runs.wait(null, assistant_id, { input: DEMO_QUERY }));
  };
  expect(await answerOf({ planner: { categories: 1 } })).not.toEqual(await answerOf({}));
  expect(server.requests).toEqual([]);
});

test("the context's form has the model, the options and each node's prompt, but no server or key", async () => {
  const { properties } = (await client.assistants.getSchemas("zhmf")).context_schema;
  expect(properties).toMatchObject({
    model: { type: "string" },
    temperature: { type: "number" },
    planner: { properties: { categories: expect.anything() } },
    activity_prompt: { langgraph_type: "prompt", langgraph_nodes: ["activity-planner"] },
  });
  expect(Object.keys(properties).join()).not.toMatch(/url|key/i);
});

test("messages streams the tokens of an assistant's model under the agent's name, cached or not", async () => {
  const other = await startScriptedServer(scriptedModel());
  const context = {
    model: "theirs",
    temperature: 0.3,
    activity_prompt: "Think of lunch.",
    baseUrl: other.url,
    apiKey: "theirs",
  };
  const texts = [];
  for (const cached of [undefined, true]) {
    const chunks = (await streamed("zhmf", { context, streamMode: "messages-tuple" }))
      .filter(({ event, data }) => event === "messages" && data[1].agent === "activity-planner")
      .map(({ data }) => data);
    expect(chunks.length).toBeGreaterThan(cached ? 0 : 2);
    expect(chunks[0][1]).toMatchObject({ langgraph_node: "activity-planner", ls_model_name: "theirs" });
    expect(chunks[0][1].cached).toBe(cached);
    texts.push(chunks.map(([{ content }]) => content).join(""));
  }
  await other.close();
  expect(texts).toEqual([expect.stringMatching(/^\{"categories":\["#1"/), texts[0]]);
  expect(other.requests).toEqual([]);
  expect(server.requests).toHaveLength(2);
  expect(server.requests[0]).toMatchObject({
    authorization: "Bearer none",
    text: expect.stringMatching(/^Think of lunch/),
    body: { temperature: 0.3 },
  });
});

test("a subgraph's steps stream, and are drawn with the branch and the loop", async () => {
  const parts = await streamed("mine", { streamMode: "updates", streamSubgraphs: true });
  const inner = parts
    .filter(({ event }) => event.startsWith("updates|first:"))
    .flatMap(({ data }) => Object.keys(data));
  expect(inner).toEqual(["profiler", "intention", "activity-planner", "location-selector", "reflector"]);
  const { edges } = await client.assistants.getGraph("mine", { xray: true });
  const labelled = (source, target) => ({ source, target, conditional: true, data: expect.stringMatching(/\w/) });
  expect(edges).toContainEqual(labelled("first:reflector", "first:activity-planner"));
  expect(edges).toContainEqual(labelled(expect.stringMatching(/^first/), "second"));
  expect(Object.keys(await client.assistants.getSubgraphs("mine"))).toEqual(["first"]);
});

test("edited candidates are the ones that are ranked", async () => {
  const { resumeWith } = await pausedAfter("activity-planner");
  const candidates = ["cinema-1", "gym-1"];
  expect(ids(await resumeWith({ candidates })).sort()).toEqual(candidates);
});

test("an edited ranking is the one that is reported", async () => {
  const { values, resumeWith } = await pausedAfter("location-selector");
  const places = [{ id: "cinema-1", probability: 0.9, reasons: ["I know."] }];
  expect(ids(await resumeWith({ ranking: { ...values.ranking, places } }))).toEqual(["cinema-1"]);
});

test.each([{ user: "resident-2" }, { at: "2024-02-26T20:00" }])("the edit %j is refused", async (edit) => {
  await expect((await pausedAfter("intention")).resumeWith(edit)).rejects.toThrow(Object.keys(edit)[0]);
});

test("the manual's walk goes as it says", async () => {
  const input = { user: "resident-1", at: "2024-02-23T08:00" };
  const { prediction } = await client.runs.wait(null, "narrow", { input });
  expect(new Set(prediction.places.map(({ category }) => category))).toEqual(new Set(["Cafe"]));

  const thread = await newThread();
  await client.runs.wait(thread, "narrow", { input, interruptAfter: ["activity-planner"] });
  const { plan } = (await client.threads.getState(thread)).values;
  plan.categories.push({ category: "Station", probability: 0.4 });
  await client.threads.updateState(thread, { values: { plan }, asNode: "activity-planner" });
  expect(ids(await client.runs.wait(thread, "narrow", { input: null }))[0]).toBe("station-2");

  const context = { planner: { categories: 3 } };
  expect(ids(await client.runs.wait(null, "narrow", { input, context }))[0]).toBe("station-2");
  writeFileSync(scratch("narrow.json"), JSON.stringify({ name: "narrow", extends: "zhmf", ...context }));
  expect(ids(await client.runs.wait(null, "narrow", { input }))[0]).toBe("station-2");
});

test("the feedback graph learns from a miss", async () => {
  const input = { user: "resident-3", at: DEMO_QUERY.at, place: "cinema-1" };
  const { observation } = await client.runs.wait(await newThread(), "feedback", { input });
  expect(observation.lessons.map(({ level }) => level)).toEqual(["activity", "location"]);
});

test("only Studio's own page may read it from a browser", async () => {
  const allowed = async (origin) =>
    (await fetch(`${apiUrl}/ok`, { headers: { origin } })).headers.get("access-control-allow-origin");
  expect([await allowed("https://smith.langchain.com"), await allowed("https://other.example")]).toEqual([
    "https://smith.langchain.com",
    null,
  ]);
});

test("with no workspace, its threads go when it stops", async () => {
  const temporary = () => readdirSync(folder).filter((name) => name.startsWith("whither-studio-"));
  expect(temporary()).toHaveLength(1);
  expect([await close(), temporary()]).toEqual([0, []]);
});
