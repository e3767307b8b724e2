import { execFile, execFileSync } from "node:child_process";
import { promisify } from "node:util";
import { AIMessage } from "@langchain/core/messages";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, it, onTestFinished } from "vitest";
import { whitherTools } from "../../src/mcp/langchain-tools.ts";
import { mcpServer } from "../../src/mcp/server.ts";
import { LUNCH, openCity, rankingIn } from "../server/harness.ts";
import { CLI } from "../support/cli.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const { user, at } = LUNCH;
const READING = ["predict", "forecast", "find_places", "explain_run"];

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function call(name, input) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    return isError ? { error: content[0].text } : structuredContent;
  }
  return { call, tools: (await client.listTools()).tools };
}

async function inProcess(options = {}) {
  const whither = await openCity();
  const [near, far] = InMemoryTransport.createLinkedPair();
  await mcpServer(whither, { user, ...options }).connect(far);
  return { whither, ...(await connect(near)) };
}

it("serves a real client on stdio, with the library's answers", async () => {
  const workspace = scratchFolder();
  const whither = await openCity({ workspace });
  const args = [CLI, "mcp", "--user", user, "--workspace", workspace];
  const { call, tools } = await connect(new StdioClientTransport({ command: process.execPath, args }));
  expect(tools.map(({ name }) => name)).toEqual(READING);
  expect(tools[0].inputSchema.properties.at.description).toContain("ISO 8601");

  const prediction = await call("predict", { at });
  expect(rankingIn(prediction)).toEqual(rankingIn(await whither.preview({ ...LUNCH, top: 5 })));
  expect((await call("predict", { at, note: "to the gym" })).places[0].category).toBe("Gym");
  expect((await call("explain_run", { id: prediction.id })).steps.at(-1).agent).toBe("reflector");
  expect(await call("forecast", { from: at, hours: 8 })).toEqual(await whither.forecast({ user, from: at, hours: 8 }));
  expect((await call("record_visit", { at, place: "gym-1" })).error).toMatch(/not found/);

  const last = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "predict", arguments: { at } } };
  const printed = execFileSync(process.execPath, args, { input: `${JSON.stringify(last)}\n`, encoding: "utf8" });
  expect(rankingIn(JSON.parse(printed).result.structuredContent)).toEqual(rankingIn(prediction));
});

it("is bound to its one user", async () => {
  const { call, whither } = await inProcess({ allowWrites: true });
  const theirs = await whither.predict({ user: "resident-2", at });
  await whither.observe({ user: "resident-2", at, place: "hideaway", name: "Gym in a shed" });
  expect(await call("explain_run", { id: theirs.id })).toEqual(await call("explain_run", { id: "none" }));
  expect((await call("predict", { user: "resident-2" })).error).toMatch(/user/);
  expect((await call("record_visit", { user: "resident-2", at, place: "x" })).error).toMatch(/user/);
  const { places } = await call("find_places", { search: "gym" });
  expect(places.length).toBeGreaterThan(0);
  expect(places.map(({ id }) => id)).not.toContain("hideaway");
});

it("records a visit when it may, and says what is wrong with one", async () => {
  const { call, tools } = await inProcess({ allowWrites: true });
  expect(tools.filter(({ annotations }) => !annotations.readOnlyHint)).toMatchObject([{ name: "record_visit" }]);
  expect(await call("record_visit", { at, place: "stall", name: "Noodles" })).toMatchObject({ recorded: true });
  expect((await call("find_places", { search: "noodles" })).places).toMatchObject([{ id: "stall", userVisits: 1 }]);
  expect((await call("record_visit", { at, place: "x", lat: 1 })).error).toMatch(/both "lat" and "lon"/);
});

it("gives the same tools to a LangGraph agent that has checkpoints of its own", async () => {
  const { call, whither } = await inProcess();
  const tools = whitherTools(whither, { user });
  expect(tools.map(({ name }) => name)).toEqual(READING);
  const agent = new StateGraph(MessagesAnnotation)
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "tools")
    .compile({ checkpointer: new MemorySaver() });
  const asking = new AIMessage({ content: "", tool_calls: [{ id: "1", name: "predict", args: { at } }] });
  const { messages } = await agent.invoke({ messages: [asking] }, { configurable: { thread_id: "chat" } });
  const prediction = JSON.parse(messages.at(-1).text);
  expect(rankingIn(prediction)).toEqual(rankingIn(await call("predict", { at })));
  expect((await whither.runs.checkpoints(prediction.id)).length).toBeGreaterThan(3);
});

it("the example's agent calls a tool, and answers from its result", async () => {
  const model = await startScriptedServer(({ index, text }) =>
    index === 0
      ? { calls: [{ name: "predict", args: { top: 1 } }] }
      : `To ${/"places":\[\{"id":"([^"]+)/.exec(text)?.[1]}.`,
  );
  onTestFinished(() => model.close());
  const env = { PATH: process.env.PATH, OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "none" };
  const args = ["--import", "tsx", "examples/assistant.ts", "scripted"];
  expect((await promisify(execFile)(process.execPath, args, { env })).stdout).toMatch(/^To [a-z]+-\d+\.\n$/);
});
