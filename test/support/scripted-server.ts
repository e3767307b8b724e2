import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface ScriptedRequest {
  kind: "chat" | "embedding";
  model: string;
  /** The name of the reply's schema, which tells the prompts apart. Empty for plain text and embeddings. */
  name: string;
  /** Every message, or the text to embed. */
  text: string;
  authorization: string | undefined;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  /** How many requests came before this one. */
  index: number;
}

/** A string is the model's reply. Embedding requests that get a string are answered by `wordVector`. */
export type ScriptedReply =
  | string
  | {
      content: string;
      finishReason?: string;
      promptTokens?: number;
      /** Thinking that only the total counts, as with Gemini. */
      hiddenTokens?: number;
      /** Further fields of the message, such as `refusal`. */
      fields?: Record<string, unknown>;
    }
  | { calls: { name: string; args: unknown }[] }
  | { vector: number[] }
  | { status: number; body?: unknown; headers?: Record<string, string> }
  | { hang: "before-headers" | "mid-reply" }
  | { drop: true };

export type Script = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>;

/** The server's own token count. */
export const countTokens = (text: string): number => Math.ceil(text.length / 4);

/** A bag of hashed words, so that texts which share words are close. */
export function wordVector(text: string, size = 32): number[] {
  const vector = new Array<number>(size).fill(0.01);
  for (const word of text.toLowerCase().match(/\w+/g) ?? []) {
    vector[createHash("md5").update(word).digest().readUInt16BE() % size]! += 1;
  }
  return vector;
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** The short forms of a reply, written out. */
function inFull(
  scripted: ScriptedReply,
  request: ScriptedRequest,
): Exclude<ScriptedReply, string | { calls: unknown }> {
  if (typeof scripted === "string") return { content: scripted };
  if (!("calls" in scripted)) return scripted;
  const tool_calls = scripted.calls.map(({ name, args }, index) => ({
    index,
    id: `call-${request.index}-${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { content: "", finishReason: "tool_calls", fields: { tool_calls } };
}

/** Writes the reply, and returns the tokens that it billed. */
function respond(response: ServerResponse, request: ScriptedRequest, scripted: ScriptedReply): number {
  const reply = inFull(scripted, request);
  const { model, body } = request;
  const contentType = body.stream ? "text/event-stream" : "application/json";
  const event = (choices: unknown[], usage?: unknown) =>
    response.write(`data: ${JSON.stringify({ id: "scripted", model, choices, usage })}\n\n`);

  if ("status" in reply) {
    sendJson(response, reply.status, reply.body ?? { error: { message: "scripted failure" } }, reply.headers);
  } else if ("drop" in reply) {
    response.destroy();
  } else if ("hang" in reply) {
    if (reply.hang === "mid-reply") response.writeHead(200, { "content-type": contentType }).write("\n");
  } else if ("vector" in reply || request.kind === "embedding") {
    const embedding = "vector" in reply ? reply.vector : wordVector(request.text);
    const tokens = countTokens(request.text);
    sendJson(response, 200, {
      model,
      data: [{ index: 0, embedding }],
      usage: { prompt_tokens: tokens, total_tokens: tokens },
    });
    return tokens;
  } else {
    const cap = Number(body.max_tokens ?? body.max_completion_tokens ?? Infinity);
    const content = reply.content.slice(0, cap * 4);
    const finish_reason = content === reply.content ? (reply.finishReason ?? "stop") : "length";
    const prompt_tokens = reply.promptTokens ?? countTokens(request.text);
    const completion_tokens = countTokens(content);
    const usage = {
      prompt_tokens,
      completion_tokens,
      total_tokens: prompt_tokens + completion_tokens + (reply.hiddenTokens ?? 0),
    };
    if (body.stream) {
      response.writeHead(200, { "content-type": contentType });
      for (const piece of content.match(/.{1,16}/gs) ?? [])
        event([{ index: 0, delta: { role: "assistant", content: piece } }]);
      event([{ index: 0, delta: { role: "assistant", ...reply.fields }, finish_reason }]);
      event([], usage);
      response.end("data: [DONE]\n\n");
    } else {
      const choices = [{ index: 0, message: { role: "assistant", content, ...reply.fields }, finish_reason }];
      sendJson(response, 200, { id: "scripted", model, choices, usage });
    }
    return usage.total_tokens;
  }
  return 0;
}

/**
 * An OpenAI-compatible server on a free loopback port, whose replies a function decides. It tests plumbing, and
 * proves nothing about accuracy.
 *
 * @example
 * const server = await startScriptedServer(({ index }) => (index === 0 ? { status: 429 } : "hello"));
 * new ModelClient({ model: "scripted", baseUrl: server.url });
 * await server.close();
 */
export async function startScriptedServer(script: Script, { delayMs = 0 } = {}) {
  const server = createServer(async (incoming, response) => {
    const body = (await json(incoming).catch(() => ({}))) as {
      model: string;
      messages?: { content: string }[];
      input?: string[];
      response_format?: { json_schema?: { name: string } };
    };
    const request: ScriptedRequest = {
      kind: incoming.url?.endsWith("/embeddings") ? "embedding" : "chat",
      model: body.model,
      name: body.response_format?.json_schema?.name ?? "",
      text: (body.messages?.map(({ content }) => content) ?? [body.input].flat()).join("\n"),
      authorization: incoming.headers.authorization,
      headers: incoming.headers,
      body,
      index: state.requests.length,
    };
    state.requests.push(request);
    state.mostInFlight = Math.max(state.mostInFlight, ++inFlight);
    const [reply] = await Promise.all([state.script(request), delayMs > 0 && sleep(delayMs)]);
    inFlight--;
    state.tokens += respond(response, request, reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  let inFlight = 0;
  const state = {
    /** For `baseUrl`. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    /** May be replaced while the server runs. */
    script,
    requests: [] as ScriptedRequest[],
    /** Billed so far. */
    tokens: 0,
    mostInFlight: 0,
    async close(): Promise<void> {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return state;
}
