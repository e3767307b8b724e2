import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { SimpleChatModel } from "@langchain/core/language_models/chat_models";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel, SyntheticEmbeddings } from "@langchain/core/utils/testing";
import { ChatOpenAI } from "@langchain/openai";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { ModelClient } from "../../src/chat/client.ts";
import { cacheKey, memoryCache } from "../../src/chat/reply-cache.ts";
import { asking, prompt, setUp } from "../support/scripted-client.ts";

/** Asks, and gives what a listener and a LangChain callback heard. */
async function heard(client, more = {}) {
  const [events, calls, replies] = [[], [], []];
  const callback = {
    handleChatModelStart: (_model, [messages], _id, _parent, _extra, tags, metadata, name) =>
      calls.push({ name, tags, cached: metadata.cached, last: messages.at(-1).text }),
    handleLLMEnd: ({ generations }) => replies.push(generations[0][0].text),
  };
  const onEvent = (event) => events.push(event);
  const answer = await client.ask(prompt(), { ...asking, onEvent, config: { callbacks: [callback] }, ...more });
  await awaitAllCallbacks();
  return { answer, events, calls, replies };
}

it("tells events and callbacks of every prompt and repair, and the same again from the cache", async () => {
  const { client, server } = await setUp(({ index }) => ["no", "yes"][index]);
  const first = await heard(client);
  expect(first.events).toMatchObject([
    { type: "prompt", name: "word", model: "m", messages: prompt().messages, repair: 0 },
    { type: "token", text: "no" },
    { type: "reply", text: "no", tokens: 3, cached: false, fault: "that is not yes" },
    { type: "prompt", repair: 1 },
    { type: "token", text: "yes" },
    { type: "reply", text: "yes", tokens: server.tokens - 3, cached: false },
  ]);
  const named = { name: "intention", tags: ["intention"] };
  expect(first.calls).toMatchObject([
    { ...named, last: "Say yes." },
    { ...named, last: expect.stringMatching(/not yes/) },
  ]);
  expect(first.replies).toEqual(["no", "yes"]);
  expect(await heard(client)).toEqual({
    ...first,
    events: first.events.map((event) => (event.type === "reply" ? { ...event, cached: true } : event)),
    calls: first.calls.map((call) => ({ ...call, cached: true })),
  });
  expect(server.requests).toHaveLength(2);
});

it("follows a prompt that was not answered with its fault", async () => {
  const { make } = await setUp(() => ({ status: 400 }));
  for (const [mode, fault] of [
    ["online", /400/],
    ["offline", /not cached/],
    ["dry-run", /dry run/],
  ]) {
    expect((await heard(make({ mode }))).events).toMatchObject([
      { type: "prompt" },
      { fault: expect.stringMatching(fault) },
    ]);
  }
});

it("still finds the replies that a format 2 workspace cached", async () => {
  const cache = memoryCache();
  const { client, server } = await setUp(() => "no", {}, { cache });
  const { messages, schema } = prompt();
  const request = { baseUrl: server.url, model: "m", messages, schema, replySchema: "flat", maxReplyTokens: 20 };
  await cache.saveReply(cacheKey([request, ["ann"]]), { raw: "yes", repairs: 1, tokens: 9 }, ["ann"]);
  expect(await heard(client)).toMatchObject({ answer: { value: true, tokens: 9, repairs: 1 }, replies: ["yes"] });
});

it("lists a cached prompt in a dry run, at no cost", async () => {
  const unsent = [];
  const { client, make } = await setUp(() => "yes", {}, { cache: memoryCache(), onUnsent: (one) => unsent.push(one) });
  await client.ask(prompt(), asking);
  const dry = make({ mode: "dry-run" });
  expect(await dry.ask(prompt(), asking)).toMatchObject({ value: true });
  expect(unsent).toMatchObject([{ messages: prompt().messages, cached: true }]);
  expect(dry.usage()).toMatchObject([{ requests: 0, cached: 1, inputTokens: 0 }]);
});

it("sends the run's sampling or the step's, and caches each sample apart", async () => {
  const { client, server } = await setUp(() => "yes", { seed: 7 });
  const steps = [{}, { sample: 0 }, { sample: 1 }, { temperature: 1.5, seed: 1 }, { reasoningEffort: "low" }];
  for (const step of [...steps, ...steps]) await client.ask(prompt(), { ...asking, ...step });
  expect(server.requests.map(({ body }) => [body.temperature, body.seed, body.reasoning_effort])).toEqual([
    [0, 7, undefined],
    [0.7, 7, undefined],
    [0.7, 8, undefined],
    [1.5, 1, undefined],
    [0, 7, "low"],
  ]);
});

describe("a model object", () => {
  class Own extends SimpleChatModel {
    constructor(answer) {
      super({});
      this.answer = answer;
    }
    _llmType() {
      return "own";
    }
    async _call() {
      return typeof this.answer === "string" ? this.answer : this.answer();
    }
  }

  it("needs no key, and is repaired, counted and cached", async () => {
    const client = new ModelClient({ model: new FakeListChatModel({ responses: ["no", "yes"] }) });
    for (const _ of [1, 2]) expect((await heard(client)).replies).toEqual(["no", "yes"]);
    expect(client.usage()).toMatchObject([{ model: "FakeListChatModel", requests: 2, cached: 1, outputTokens: 2 }]);
    expect([client.settings.model, client.isPortable]).toEqual(["FakeListChatModel", false]);
  });

  it.each([(reply) => new FakeListChatModel({ responses: [reply] }), (reply) => new Own(reply)])(
    "shares replies only with an equal object",
    async (make) => {
      const cache = memoryCache();
      const ask = (reply, mode) => new ModelClient({ model: make(reply), mode }, { cache }).ask(prompt(), asking);
      await ask("yes", "online");
      expect([(await ask("yes", "offline")).value, (await ask("no", "offline")).fault]).toEqual([
        true,
        expect.stringMatching(/not cached/),
      ]);
    },
  );

  it("shares replies with no other object if it hides its state", async () => {
    const cache = memoryCache();
    const ask = (reply) => new ModelClient({ model: new Own(() => reply) }, { cache }).ask(prompt(), asking);
    expect([(await ask("yes")).value, (await ask("no")).value]).toEqual([true, undefined]);
  });

  it("keeps to the budget, the timeout and the retries", async () => {
    const ask = (answer, settings) =>
      new ModelClient({ model: new Own(answer), backoffMs: 1, ...settings }).ask(prompt(), asking);
    await expect(ask(() => "yes", { budgetTokens: 5 })).rejects.toMatchObject({ code: "budget-spent" });
    expect((await ask(() => new Promise(() => {}), { timeoutMs: 20 })).fault).toMatch(/no reply within/);
    const replies = [() => Promise.reject(new Error("busy")), () => "yes"];
    expect(await ask(() => replies.shift()())).toMatchObject({ value: true });
  });

  it("adds no retries of its own", async () => {
    const { server, make } = await setUp(() => ({ status: 500 }));
    const model = new ChatOpenAI({ model: "theirs", apiKey: "none", configuration: { baseURL: server.url } });
    expect(await make({ model }).ask(prompt(), asking)).toMatchObject({
      model: "theirs",
      fault: expect.stringMatching(/500/),
    });
    expect(server.requests).toHaveLength(3);
  });

  it("can embed", async () => {
    const client = new ModelClient({ embeddingModel: new SyntheticEmbeddings({ vectorSize: 4 }) });
    for (const _ of [1, 2]) expect(Math.hypot(...(await client.embed("leg day", asking)).value)).toBeCloseTo(1);
    expect(client.usage()).toMatchObject([{ model: "SyntheticEmbeddings", requests: 1, cached: 1 }]);
  });

  it("is refused if it is no model", () => {
    expect(() => new ModelClient({ model: { name: "gpt" } })).toThrow(
      /"model": expected a model's name or a LangChain/,
    );
  });
});

describe.each([true, false])("tools, with streamTokens %s", (streamTokens) => {
  const lookUp = (answer) =>
    tool(({ day }) => answer(day), { name: "look", description: "Looks.", schema: z.object({ day: z.number() }) });
  const call = { name: "look", args: { day: 1 } };
  const repeatsTheTool = ({ body }) =>
    body.messages.at(-1).role === "tool" ? body.messages.at(-1).content : { calls: [call] };

  it("are run again for a cached reply, which serves only while they answer alike", async () => {
    const { client, server } = await setUp(repeatsTheTool, { streamTokens, repairs: 0 });
    const ask = (result) => heard(client, { tools: [lookUp(() => result)] });
    for (const _ of [1, 2]) {
      const { answer, events } = await ask("yes");
      expect(answer).toMatchObject({ value: true, tokens: server.tokens });
      expect(events).toContainEqual({ type: "tool-call", ...call, result: "yes" });
    }
    expect(server.requests.map(({ name }) => name)).toEqual(["", "word"]);
    expect((await ask("no")).answer.fault).toBe("that is not yes");
    expect(server.requests).toHaveLength(3);
  });

  it("stop at the bound", async () => {
    let runs = 0;
    const { client, server } = await setUp(() => ({ calls: Array(20).fill(call) }), { streamTokens, toolRounds: 2 });
    const { answer } = await heard(client, { tools: [lookUp(() => ++runs)] });
    expect([answer.fault, runs, server.requests.length]).toEqual(["no tools are left to call", 16, 4]);
  });

  it("tell the model of its mistakes, and throw their own", async () => {
    const calls = [
      { name: "peek", args: {} },
      { name: "look", args: { day: "Monday" } },
    ];
    const { client, server } = await setUp(({ index }) => [{ calls }, "yes"][index] ?? { calls: [call] }, {
      streamTokens,
    });
    const tools = [lookUp(() => Promise.reject(new Error("broken")))];
    expect((await heard(client, { tools })).answer.value).toBe(true);
    expect(server.requests[1].text).toMatch(/no such tool.*expected number/s);
    await expect(client.ask(prompt("b"), { ...asking, tools })).rejects.toThrow("broken");
  });
});
