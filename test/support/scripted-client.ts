import { onTestFinished } from "vitest";
import { ModelClient } from "../../src/chat/client.ts";
import { startScriptedServer } from "./scripted-server.ts";

export const KEY = "sk-test-0123456789abcdef";
export const asking = { agent: "intention", users: ["ann"] };
export const prompt = (content = "Say yes.") => ({
  name: "word",
  messages: [{ role: "user", content }],
  schema: { type: "object", properties: { words: { type: "array", maxItems: 3 } } },
  maxReplyTokens: 20,
  read: (text) => (text === "yes" ? { value: true } : { fault: "that is not yes" }),
});

/** A client and the scripted server that it talks to, which ends with the test. */
export async function setUp(script, settings = {}, parts = {}, serverOptions = {}) {
  const server = await startScriptedServer(script, serverOptions);
  onTestFinished(() => server.close());
  const make = (more = {}) =>
    new ModelClient({ model: "m", baseUrl: server.url, backoffMs: 1, ...settings, ...more }, { apiKey: KEY, ...parts });
  return { server, client: make(), make };
}
