import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ModelClient } from "../../src/chat/client.ts";
import { asking, KEY, prompt, setUp } from "../support/scripted-client.ts";

const refuse = (status, error) => ({ status, body: { error } });
const inArray = (code, message) => ({ status: code, body: [{ error: { code, message, status: "INVALID_ARGUMENT" } }] });
const THINKING = "Hmm, let me see. ".repeat(100);

describe.each([
  ["whole", asking],
  ["streamed", { ...asking, onEvent() {} }],
])("in a %s reply", (_, asking) => {
  it.each(["qwen3:8b", "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B", "gpt-oss:20b"])(
    "%s has room to think",
    async (model) => {
      const { client, server } = await setUp(() => `${THINKING}</think>\nyes`, { model });
      expect(await client.ask(prompt(), asking)).toMatchObject({ value: true, repairs: 0 });
      expect(server.requests.map(({ body }) => [body.max_tokens, body.temperature])).toEqual([[4020, 0]]);
    },
  );

  it.each([
    ["in tags", () => `<think>${THINKING}</think>yes`],
    [
      "in a field",
      ({ body }) =>
        body.max_tokens > 20 ? "yes" : { content: "", finishReason: "length", fields: { reasoning: "Hm" } },
    ],
  ])("a model of any name that thinks %s is given room, once and for all", async (_, script) => {
    const { client, server } = await setUp(script);
    for (const text of ["a", "b"])
      expect(await client.ask(prompt(text), asking)).toMatchObject({ value: true, repairs: 0 });
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([20, 4020, 4020]);
  });

  it("a closing tag inside an answer is not the end of a thought", async () => {
    const { client } = await setUp(() => '{"name":"</think>"}');
    expect((await client.ask({ ...prompt(), read: (value) => ({ value }) }, asking)).value).toBe('{"name":"</think>"}');
  });

  it("OpenRouter's moderation fails one prompt, and does not repeat its text", async () => {
    const metadata = { reasons: ["violence"], flagged_input: "Gun Range", provider_name: "OpenAI" };
    const { client, server } = await setUp(
      ({ text }) => (text === "a" ? refuse(403, { code: 403, message: "No", metadata }) : "yes"),
      { concurrency: 1 },
    );
    const [first, second] = await Promise.all(["a", "b"].map((text) => client.ask(prompt(text), asking)));
    expect([first.fault, second.value]).toEqual(["the server answered 403 No: flagged for violence", true]);
    expect(server.requests).toHaveLength(2);
  });

  it("OpenRouter's raw error is heard", async () => {
    const error = {
      code: 400,
      message: "Provider returned error",
      metadata: { raw: '{"error":"no response_format"}' },
    };
    const { client } = await setUp(({ body }) => (body.response_format ? refuse(400, error) : "yes"));
    expect(await client.ask(prompt(), asking)).toMatchObject({ value: true });
  });

  it.each([
    ["Gemini's bad key", inArray(400, "API key not valid. Please pass a valid API key."), /refused the key/],
    [
      "Anthropic's empty account",
      refuse(400, { message: "Your credit balance is too low to access the API." }),
      /no credit/,
    ],
    ["a key without the right", refuse(403, { message: "Project does not have access to model m" }), /refused the key/],
  ])("%s stops the run", async (_, reply, cause) => {
    const { client } = await setUp(() => reply);
    await expect(client.ask(prompt(), asking)).rejects.toThrow(cause);
  });

  it("Gemini's refusal of a seed is read from its array", async () => {
    const { client, server } = await setUp(
      ({ body }) => ("seed" in body ? inArray(400, 'Unknown name "seed"') : "yes"),
      { seed: 7 },
    );
    for (const text of ["a", "b"]) expect(await client.ask(prompt(text), asking)).toMatchObject({ value: true });
    expect(server.requests).toHaveLength(3);
  });

  it("Gemini's thinking is charged to the budget", async () => {
    const { client } = await setUp(() => ({ content: "yes", promptTokens: 10, hiddenTokens: 900 }), {
      budgetTokens: 1000,
      thinkingTokens: 0,
    });
    expect(await client.ask(prompt("a"), asking)).toMatchObject({ tokens: 911, inputTokens: 10, outputTokens: 901 });
    await expect(client.ask(prompt("b"), asking)).rejects.toMatchObject({ code: "budget-spent" });
  });

  it.each([(error) => ({ error }), (error) => ({ object: "error", ...error })])(
    "vLLM's overflow changes no later request",
    async (wrap) => {
      const message =
        "'max_tokens' or 'max_completion_tokens' is too large: 20. This model's maximum context length is 64 tokens";
      const { client, server } = await setUp(({ text }) =>
        text === "a" ? { status: 400, body: wrap({ message, code: 400 }) } : "yes",
      );
      expect((await client.ask(prompt("a"), asking)).fault).toMatch(/maximum context length/);
      await client.ask(prompt("b"), asking);
      expect(server.requests.map(({ body }) => [body.max_tokens, body.temperature])).toEqual([
        [20, 0],
        [20, 0],
      ]);
    },
  );

  it("a refusal is called one, and is not sent back", async () => {
    const { client, server } = await setUp(() => ({ content: "", fields: { refusal: 'I won\'t "track" people.' } }));
    expect((await client.ask(prompt(), asking)).fault).toBe('the model refused: I won\'t "track" people.');
    expect(server.requests).toHaveLength(1);
  });
});

it("sends OpenAI's own headers to OpenAI alone", async () => {
  for (const name of ["ORG_ID", "ORGANIZATION", "PROJECT_ID", "ADMIN_KEY"]) vi.stubEnv(`OPENAI_${name}`, "private");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nAuthorization: private");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { client, server } = await setUp(() => "yes", { embeddingModel: "e" });
  await client.ask(prompt(), asking);
  await client.embed("a", asking);
  expect(server.requests.map(({ authorization }) => authorization)).toEqual([`Bearer ${KEY}`, `Bearer ${KEY}`]);
  expect(JSON.stringify(server.requests)).not.toContain("private");

  const fetched = vi.spyOn(globalThis, "fetch").mockResolvedValue(Response.json({}, { status: 400 }));
  onTestFinished(() => fetched.mockRestore());
  await new ModelClient({ model: "m" }, { apiKey: KEY }).ask(prompt(), asking);
  expect(new Headers(fetched.mock.calls[0][1].headers).get("openai-organization")).toBe("private");
});
