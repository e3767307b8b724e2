import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ModelClient } from "../../src/chat/client.ts";
import { memoryCache } from "../../src/chat/reply-cache.ts";
import { asking, KEY, prompt, setUp } from "../support/scripted-client.ts";

describe.each([
  ["whole", undefined],
  ["streamed", () => {}],
])("a %s reply", (_, onEvent) => {
  const faults = [
    ["429", { status: 429 }, 3, /429/],
    ["500", { status: 500 }, 3, /500/],
    ["a proxy's page", { status: 502, body: "<html>" }, 3, /502/],
    ["an error inside a 200", { status: 200, body: { error: { code: 503, message: "overloaded" } } }, 3, /overloaded/],
    ["an error inside a choice", { status: 200, body: { choices: [{ error: { message: "lost" } }] } }, 3, /lost/],
    ["a body that is not JSON", { status: 200, body: '{"choi' }, 3, /not JSON/],
    ["a hang", { hang: "before-headers" }, 3, /no reply within/],
    ["a hang midway", { hang: "mid-reply" }, 3, /no reply within/],
    ["a dropped connection", { drop: true }, 3, /could not reach/],
    ["a wait of an hour", { status: 429, headers: { "retry-after": "3600" } }, 1, /429/],
    ["an overlong prompt", { status: 400, body: { error: { message: "maximum context length" } } }, 1, /context/],
    ["an empty reply", "", 2, /empty/],
    ["whitespace up to the cap", " ".repeat(999), 2, /cut off/],
    ["a wrong reply", "no", 2, /not yes/],
  ];

  it.each(faults)("gives up on %s after a bounded number of tries", async (name, reply, tries, reason) => {
    const { client, server } = await setUp(() => reply, name.includes("hang") ? { timeoutMs: 1000 } : {});
    expect((await client.ask(prompt(), { ...asking, onEvent })).fault).toMatch(reason);
    expect(server.requests).toHaveLength(tries);
  });

  it.each(faults.filter(([name, , tries]) => tries > 1 && !name.includes("hang")))(
    "recovers from %s",
    async (_, reply) => {
      const { client } = await setUp(({ index }) => (index === 0 ? reply : "yes"));
      expect(await client.ask(prompt(), { ...asking, onEvent })).toMatchObject({ value: true });
    },
  );

  it.each([
    [{ status: 401, body: { error: { message: `Incorrect API key: ${KEY}` } } }, /OPENAI_API_KEY/],
    [{ status: 200, body: { error: { code: 401, message: "No auth" } } }, /OPENAI_API_KEY/],
    [{ status: 404 }, /has no model "m"/],
    [{ status: 400, body: { error: { message: "m is not a valid model ID" } } }, /has no model "m"/],
    [{ status: 429, body: { error: { code: "insufficient_quota", message: "quota" } } }, /credit/],
  ])("stops at once on %j, with what was queued", async (reply, remedy) => {
    const { client, server } = await setUp(() => reply, { concurrency: 1 });
    const results = await Promise.allSettled(
      ["a", "b", "c"].map((text) => client.ask(prompt(text), { ...asking, onEvent })),
    );
    for (const { reason } of results) {
      expect(reason).toMatchObject({ code: "model-refused", message: expect.stringMatching(remedy) });
      expect(reason.stack).not.toContain(KEY);
      expect(reason.cause).toBeUndefined();
    }
    expect(server.requests).toHaveLength(1);
    server.script = () => "yes";
    expect(await client.ask(prompt(), asking)).toMatchObject({ value: true });
  });

  it("is billed as the server counts it, by agent and model", async () => {
    const settings = { agentModels: { profiler: "big" }, prices: { big: { input: 2, output: 10 } } };
    const { client } = await setUp(() => ({ content: "yes", promptTokens: 500 }), settings);
    await client.ask(prompt(), { ...asking, onEvent });
    await client.ask(prompt(), { ...asking, onEvent, agent: "profiler" });
    const counts = { requests: 1, cached: 0, inputTokens: 500, outputTokens: 1 };
    expect(client.usage()).toEqual([
      { agent: "intention", model: "m", ...counts, costUsd: null },
      { agent: "profiler", model: "big", ...counts, costUsd: 0.00101 },
    ]);
  });

  it("can be cancelled", async () => {
    const abort = new AbortController();
    const { client, server } = await setUp(() => {
      abort.abort(new Error("enough"));
      return { hang: "mid-reply" };
    });
    await expect(client.ask(prompt(), { ...asking, onEvent, signal: abort.signal })).rejects.toThrow("enough");
    expect(server.requests).toHaveLength(1);
  });
});

it("streams tokens, and reads past a model's thinking", async () => {
  const reply = "<think>Is it yes or is it no?</think> yes";
  const { client } = await setUp(() => reply);
  const tokens = [];
  expect(
    await client.ask(prompt(), { ...asking, onEvent: ({ type, text }) => type === "token" && tokens.push(text) }),
  ).toMatchObject({
    value: true,
  });
  expect(tokens.length).toBeGreaterThan(1);
  expect(tokens.join("")).toBe(reply);
});

it("tells the model what was wrong, and gives a cut-off reply more room", async () => {
  const { client, server } = await setUp(({ index }) => ["no", "x".repeat(999), "yes"][index], { repairs: 2 });
  expect(await client.ask(prompt(), asking)).toMatchObject({ value: true, repairs: 2 });
  expect(server.requests[1].text).toContain("that is not yes");
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([20, 20, 40]);
});

it("waits as long as Retry-After asks", async () => {
  const times = [];
  const { client } = await setUp(() =>
    times.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "0.3" } } : "yes",
  );
  await client.ask(prompt(), asking);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(295);
});

it("keeps to the concurrency limit", async () => {
  const { client, server } = await setUp(() => "yes", { concurrency: 3 }, {}, { delayMs: 150 });
  await Promise.all([..."abcdefg"].map((text) => client.ask(prompt(text), asking)));
  expect(server.mostInFlight).toBe(3);
});

it("learns that a server refuses a temperature or a schema", async () => {
  const refuse = (message) => ({ status: 400, body: { error: { message } } });
  const { client, server } = await setUp(({ body }) => {
    if ("temperature" in body) return refuse("Unsupported value: 'temperature'");
    return body.response_format ? refuse("response_format is unavailable") : "yes";
  });
  await client.ask(prompt("a"), asking);
  expect(await client.ask(prompt("b"), asking)).toMatchObject({ value: true });
  expect(server.requests).toHaveLength(4);
  expect(server.requests[3].body).toMatchObject({ max_completion_tokens: 4020 });
  expect(server.requests[3].body).not.toHaveProperty("max_tokens");
});

it("sends bounds in a schema only when asked to", async () => {
  const { make, server } = await setUp(() => "yes");
  for (const replySchema of ["flat", "bounded"]) await make({ replySchema }).ask(prompt(), asking);
  expect(server.requests.map(({ body }) => JSON.stringify(body).includes("maxItems"))).toEqual([false, true]);
});

it("asks for a key before it sends anything to OpenAI", async () => {
  const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("must not be called"));
  onTestFinished(() => fetched.mockRestore());
  await expect(new ModelClient({ model: "m" }).ask(prompt(), asking)).rejects.toThrow(/Set OPENAI_API_KEY/);
  expect(fetched).not.toHaveBeenCalled();
});

it.each(["localhost:11434", "http://ann:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret"])(
  "refuses the URL %s",
  (baseUrl) => {
    expect(() => new ModelClient({ model: "m", baseUrl })).toThrow(/baseUrl(?!.*secret)/);
  },
);

describe("the cache", () => {
  it("answers the same content once, even when asked at the same time", async () => {
    const { client, server } = await setUp(() => "yes");
    const answers = await Promise.all(["a", "a", "b"].map((text) => client.ask(prompt(text), asking)));
    expect(answers[1]).toEqual(answers[0]);
    expect(server.requests).toHaveLength(2);
  });

  it("replays answers and faults offline, and tries faults again online", async () => {
    const { make, server } = await setUp(({ text }) => (text === "a" ? "yes" : "no"), {}, { cache: memoryCache() });
    const askBoth = (client) => Promise.all(["a", "b"].map((text) => client.ask(prompt(text), asking)));
    const first = await askBoth(make());
    expect(await askBoth(make({ mode: "offline" }))).toEqual(first);
    expect((await make({ mode: "offline" }).ask(prompt("c"), asking)).fault).toMatch(/not cached/);
    expect(server.requests).toHaveLength(3);
    server.script = () => "yes";
    expect((await askBoth(make()))[1]).toMatchObject({ value: true });
  });

  it("names everyone in the prompt, and never holds the key", async () => {
    const saved = [];
    const cache = { reply: async () => undefined, saveReply: async (...row) => void saved.push(row) };
    const echo = ({ text, authorization }) =>
      text === "a" ? authorization : { status: 500, body: { error: { message: authorization } } };
    const { client } = await setUp(echo, {}, { cache });
    await client.ask({ ...prompt("a"), read: (value) => ({ value }) }, { ...asking, users: ["bo", "ann", "bo"] });
    await client.ask(prompt("b"), asking);
    expect(saved[0][2]).toEqual(["ann", "bo"]);
    for (const row of saved)
      expect(new Set(JSON.stringify(row).match(/Bearer [^"]*/g))).toEqual(new Set(["Bearer [key]"]));
  });
});

it("lists each prompt of a dry run once, and sends nothing", async () => {
  const unsent = [];
  const { client, server } = await setUp(() => "yes", { mode: "dry-run" }, { onUnsent: (one) => unsent.push(one) });
  for (const _ of [1, 2]) expect(await client.ask(prompt(), asking)).toMatchObject({ fault: "dry run" });
  expect(unsent).toMatchObject([{ messages: prompt().messages, inputTokens: 3, outputTokens: 20 }]);
  expect(server.requests).toEqual([]);
});

it("never passes the budget, and resumes from the cache without paying twice", async () => {
  const { server } = await setUp(() => "yes");
  const texts = [..."abcdefghijkl"].map((letter) => letter.repeat(400));
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 0, max: 1200 }),
      fc.integer({ min: 1, max: 8 }),
      async (budgetTokens, concurrency) => {
        const cache = memoryCache();
        const run = (settings) => {
          const client = new ModelClient({ model: "m", baseUrl: server.url, concurrency, ...settings }, { cache });
          return Promise.allSettled(texts.map((text) => client.ask(prompt(text), asking)));
        };
        server.tokens = 0;
        expect((await run({ budgetTokens })).at(-1).reason.code).toBe("budget-spent");
        expect(server.tokens).toBeLessThanOrEqual(budgetTokens);
        expect(server.tokens).toBeGreaterThan(budgetTokens - 550);
        await run({});
        expect(server.tokens).toBe(12 * 101);
      },
    ),
    { seed: 1, numRuns: 8 },
  );
});

it("embeds as floats of length 1, and refuses zeros", async () => {
  const { client, server } = await setUp(({ text }) => ({ vector: text === "a" ? [3, 4] : [0, 0] }), {
    embeddingModel: "e",
  });
  expect(await client.embed("a", asking)).toMatchObject({ value: [0.6, 0.8], model: "e" });
  expect(server.requests[0].body.encoding_format).toBe("float");
  expect((await client.embed("b", asking)).fault).toMatch(/no usable vector/);
});

it("does not trust a reply to a prompt that the server cut short", async () => {
  const { client } = await setUp(() => ({ content: "yes", promptTokens: 2048 }));
  expect((await client.ask(prompt("word ".repeat(3000)), asking)).fault).toMatch(/context length/);
});

it("sends nothing to LangSmith, whatever the environment says", async () => {
  const { client, server } = await setUp(() => "yes");
  vi.stubEnv("LANGSMITH_TRACING", "true");
  vi.stubEnv("LANGSMITH_ENDPOINT", server.url);
  onTestFinished(() => vi.unstubAllEnvs());
  await client.ask(prompt("a"), asking);
  await client.ask(prompt("b"), { ...asking, onEvent: () => {} });
  await awaitAllCallbacks();
  expect(server.requests.map(({ text }) => text)).toEqual(["a", "b"]);
});
