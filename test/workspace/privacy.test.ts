import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { RunnableLambda } from "@langchain/core/runnables";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { Client } from "langsmith";
import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { buildPredictionGraph } from "../../graphs/prediction-graph.ts";
import { topologyOf } from "../../graphs/topologies/index.ts";
import { CLI } from "../support/cli.ts";
import { openScripted, QUERY } from "../support/scripted-city.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** Every upload by any LangSmith client passes through these, before it is queued. Nothing is sent. */
function watchUploads() {
  const spies = ["createRun", "updateRun"].map((name) => vi.spyOn(Client.prototype, name).mockResolvedValue());
  return async () => {
    await awaitAllCallbacks();
    return JSON.stringify(spies.flatMap((spy) => spy.mock.calls));
  };
}

/** One graph alone, one inside another, and a chat model inside one. */
async function useEverything() {
  const { whither } = await openScripted();
  await whither.predict(QUERY, { topology: "most-visited" });
  await whither.observe({ ...QUERY, at: "2024-01-22T15:00", place: "cafe-1" });
  const { steps } = await whither.predict(QUERY, { topology: "zhmf" });
  expect(steps.filter(({ engine }) => engine === "llm")).toHaveLength(2);
  return "the caller's own output";
}

test("by default nothing goes to LangSmith", async () => {
  const uploads = watchUploads();
  await useEverything();
  expect(await uploads()).toBe("[]");
});

test("with LANGSMITH_TRACING set, the caller's runs go there and ours do not", async () => {
  const uploads = watchUploads();
  vi.stubEnv("LANGSMITH_TRACING", "true");
  await useEverything();
  expect(await uploads()).toBe("[]");
  await RunnableLambda.from(useEverything).invoke("");
  expect(await uploads()).toContain("the caller's own output");
  expect(await uploads()).not.toMatch(/resident-|Restaurant/);
});

async function zhmfGraph(options) {
  const { whither } = await openScripted();
  return buildPredictionGraph(topologyOf("zhmf"), whither.services, options);
}

async function drain(stream) {
  for await (const _ of await stream);
}

const inGraph = (node) =>
  new StateGraph(z.object({ user: z.string(), at: z.string() }))
    .addNode("inner", node)
    .addEdge(START, "inner")
    .compile();

test.each(
  Object.entries({
    "a copy": (graph, config) => graph.withConfig({ tags: ["mine"] }).invoke(QUERY, config),
    "a copy of a copy": (graph, config) => graph.withConfig(config).withConfig({}).batch([QUERY]),
    streamEvents: (graph, config) => drain(graph.withConfig({}).streamEvents(QUERY, { ...config, version: "v2" })),
    "a subgraph": (graph, config) => inGraph(graph.withConfig({})).invoke(QUERY, config),
    "a graph called in a node": (graph, config) =>
      inGraph(() => graph.invoke(QUERY).then(() => ({}))).invoke(QUERY, config),
  }),
)("%s uploads no step or prompt, and the caller's callbacks still hear them", async (_, use) => {
  const uploads = watchUploads();
  const graph = await zhmfGraph();
  vi.stubEnv("LANGSMITH_TRACING", "true");
  const handleChatModelStart = vi.fn();
  await use(graph, { callbacks: [{ handleChatModelStart }] });
  expect(await uploads()).not.toMatch(/"name":"activity-planner"|"run_type":"llm"|likeliest first/);
  expect(handleChatModelStart).toHaveBeenCalledTimes(2);
});

test("an edit of the state uploads nothing", async () => {
  const uploads = watchUploads();
  const graph = await zhmfGraph({ checkpointer: new MemorySaver() });
  vi.stubEnv("LANGSMITH_TRACING", "true");
  const thread = { configurable: { thread_id: "1" } };
  const { plan } = await graph.invoke(QUERY, { ...thread, interruptAfter: ["activity-planner"], outputKeys: ["plan"] });
  await graph.updateState(thread, { plan }, "activity-planner");
  expect(await uploads()).toBe("[]");
});

test("a tracer that the caller hands over is a request", async () => {
  const uploads = watchUploads();
  await (await zhmfGraph()).invoke(QUERY, { callbacks: [new LangChainTracer()] });
  expect(await uploads()).toContain("Restaurant");
});

test("nor does the command, which has its own copy of LangChain, send anything", async () => {
  const requests = [];
  const server = createServer((request, response) => response.end(requests.push(request.url) && "{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const env = {
    LANGSMITH_TRACING: "true",
    LANGSMITH_API_KEY: "none",
    LANGSMITH_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
  };
  const node = (...args) => promisify(execFile)(process.execPath, args, { env });
  await node(CLI, "demo", "--json");
  expect(requests).toEqual([]);
  const traced = `import { RunnableLambda } from "@langchain/core/runnables"; await RunnableLambda.from(String).invoke(1)`;
  await node("--input-type=module", "--eval", traced);
  server.close();
  expect(requests).not.toEqual([]);
});
