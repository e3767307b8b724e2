import { afterAll, expect, test } from "vitest";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { DEMO_QUERY, openDemo } from "../../src/workspace/demo.ts";
import { startDevServer } from "../support/dev-server.ts";
import { scratchPaths } from "../support/scratch.ts";

const { apiUrl, client, close } = await startDevServer(scratchPaths()("project"));
afterAll(close);

const newThread = async () => (await client.threads.create()).thread_id;
const ids = ({ prediction }) => prediction.places.map(({ id }) => id);

test("it lists the graphs, with a form whose fields are described and whose defaults work", async () => {
  const assistants = await client.assistants.search({ limit: 20 });
  expect(assistants.map(({ graph_id }) => graph_id).sort()).toEqual(
    ["feedback", ...TOPOLOGIES.map(({ name }) => name.replaceAll("-", "_"))].sort(),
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
