import { type AIMessage, coerceMessageLikeToMessage } from "@langchain/core/messages";
import type { ChatGeneration, ChatGenerationChunk } from "@langchain/core/outputs";
import { ChatOpenAICompletions, type OpenAIClient, OpenAIEmbeddings } from "@langchain/openai";
import { z } from "zod";
import type { Message } from "../domain/prompt.ts";
import { Fault } from "./faults.ts";
import type { Tokens } from "./usage.ts";

export interface Target {
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
  signal: AbortSignal;
}

export interface ChatRequest {
  messages: Message[];
  schema: { name: string; schema: Record<string, unknown> } | undefined;
  maxTokens: number;
  /** Reasoning models refuse a temperature, and know the cap by another name. */
  reasoning: boolean;
  onToken: ((text: string) => void) | undefined;
}

export interface Completion extends Partial<Tokens> {
  text: string;
  /** The reply ran into its cap. */
  cutOff: boolean;
}

const errorBody = z.object({ error: z.union([z.string(), z.looseObject({ code: z.unknown().optional() })]) });
const errorStatus = z.coerce.number().int().min(400).max(599).catch(502);
const failedBody = z.union([
  errorBody,
  z.object({ choices: z.tuple([errorBody]) }).transform((body) => body.choices[0]),
]);

function connection({ baseUrl, apiKey, signal }: Target) {
  // OpenRouter reports errors inside a 200. They get their real status here, and are then handled like any other.
  const honestFetch: typeof fetch = async (url, init) => {
    const response = await fetch(url, { ...init, signal });
    if (!response.ok || !response.headers.get("content-type")?.includes("json")) return response;
    const body: unknown = await response.json().catch(() => ({ error: "a body that is not JSON" }));
    const { error } = failedBody.safeParse(body).data ?? {};
    if (error === undefined) return Response.json(body);
    return Response.json({ error }, { status: errorStatus.parse(typeof error === "string" ? error : error.code) });
  };
  // Local servers need no key, but the client insists on one.
  return { apiKey: apiKey ?? "none", maxRetries: 0, configuration: { baseURL: baseUrl, fetch: honestFetch } };
}

class Chat extends ChatOpenAICompletions {
  // The parent parses JSON replies itself, and so loses the text and the usage of those that need repair.
  override completionWithRetry = ((request: OpenAIClient.ChatCompletionCreateParams) => {
    this._getClientOptions(undefined);
    const { max_tokens, max_completion_tokens, ...rest } = request;
    const cap = max_tokens ?? max_completion_tokens;
    // The parent tells reasoning models by name, which an Azure deployment hides.
    const limit = this.temperature === undefined ? { max_completion_tokens: cap } : { max_tokens: cap };
    return this.client.chat.completions.create({ ...rest, ...limit });
  }) as ChatOpenAICompletions["completionWithRetry"];
}

/** One request, with no retry. */
export async function complete(target: Target, request: ChatRequest): Promise<Completion> {
  const { messages, schema, maxTokens, reasoning, onToken } = request;
  const chat = new Chat({
    ...connection(target),
    model: target.model,
    maxTokens,
    temperature: reasoning ? undefined : 0,
  });
  const input = messages.map(({ role, content }) => coerceMessageLikeToMessage([role, content]));
  const options = schema
    ? { response_format: { type: "json_schema" as const, json_schema: { ...schema, strict: true } } }
    : {};

  // `invoke` and `stream` would upload the prompt to LangSmith whenever LANGSMITH_TRACING is set. These have no callbacks.
  let reply: ChatGeneration | undefined;
  if (onToken) {
    let whole: ChatGenerationChunk | undefined;
    for await (const chunk of chat._streamResponseChunks(input, options)) {
      if (chunk.text) onToken(chunk.text);
      whole = whole?.concat(chunk) ?? chunk;
    }
    // An aborted stream just ends.
    target.signal.throwIfAborted();
    reply = whole;
  } else {
    [reply] = (await chat._generate(input, options)).generations;
  }
  const usage = (reply?.message as AIMessage | undefined)?.usage_metadata;
  return {
    text: reply?.message.text ?? "",
    cutOff: reply?.generationInfo?.finish_reason === "length",
    inputTokens: usage?.input_tokens,
    outputTokens: usage?.output_tokens,
  };
}

class Embedder extends OpenAIEmbeddings {
  /** `embedQuery` drops the usage. Some servers answer the default encoding, base64, with zeros. */
  request(input: string) {
    return this.embeddingWithRetry({ model: this.model, input: [input], encoding_format: "float" });
  }
}

const embeddingBody = z.object({ data: z.tuple([z.object({ embedding: z.array(z.number()) })]) });

/** One request for a vector, scaled to length 1, with no retry. */
export async function embed(target: Target, text: string): Promise<Partial<Tokens> & { vector: number[] }> {
  const body = await new Embedder({ ...connection(target), model: target.model }).request(text);
  const vector = embeddingBody.safeParse(body).data?.data[0].embedding ?? [];
  const length = Math.hypot(...vector);
  if (length === 0) throw new Fault("the server sent no usable vector", { billed: true });
  return { vector: vector.map((value) => value / length), inputTokens: body.usage?.prompt_tokens, outputTokens: 0 };
}
