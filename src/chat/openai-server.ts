import { ChatOpenAICompletions, OpenAIEmbeddings } from "@langchain/openai";
import { z } from "zod";
import type { Dialect } from "./dialect.ts";
import { type Target, withoutKey } from "./faults.ts";
import type { Sampling } from "./model.ts";
import { OPENAI_URL } from "./settings.ts";

const failure = z.union([
  z.string().transform((message) => ({ message, code: undefined, metadata: undefined })),
  z.object({
    message: z.unknown().optional(),
    code: z.unknown().optional(),
    metadata: z.object({ raw: z.unknown().optional(), reasons: z.array(z.string()).optional() }).nullish(),
  }),
]);
const wrapped = z.object({ error: failure }).transform(({ error }) => error);
/** An error as OpenAI sends it, in Gemini's array, in a choice of OpenRouter's, or bare as in older vLLM. */
const failedBody = z.union([
  wrapped,
  z.tuple([wrapped]).transform(([error]) => error),
  z.object({ choices: z.tuple([wrapped]) }).transform(({ choices }) => choices[0]),
  z.looseObject({ object: z.literal("error") }).transform((body) => failure.parse(body)),
]);
const errorStatus = z.coerce.number().int().min(400).max(599).catch(502);
const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** Gives every server's errors OpenAI's form and their real status. OpenRouter reports some inside a 200. */
function normalised(response: Response, text: string, apiKey: string | undefined): Response {
  const { ok, status, headers } = response;
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    body = { error: ok ? "a body that is not JSON" : text };
  }
  const error = failedBody.safeParse(body).data ?? (ok ? undefined : failure.parse(text));
  if (!error) return Response.json(body);
  const { raw, reasons } = error.metadata ?? {};
  const said = [error.message, raw, reasons && `flagged for ${reasons.join(", ")}`].filter(Boolean).map(asText);
  return Response.json(
    { error: { message: withoutKey(said.join(": "), apiKey), code: error.code } },
    {
      status: ok ? errorStatus.parse(error.code) : status,
      headers: { "retry-after": headers.get("retry-after") ?? "0" },
    },
  );
}

/** The settings of LangChain's client for one request, and the reply as it came, since LangChain drops parts of it. */
function connect({ model, baseUrl, apiKey = "none" }: Target, signal: AbortSignal, fields: object = {}) {
  const received: Uint8Array[] = [];
  const body = () => Buffer.concat(received).toString();
  const send: typeof fetch = async (url, init) => {
    // The client adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like, which are meant for OpenAI alone.
    const bare = { authorization: `Bearer ${apiKey}`, "content-type": "application/json", accept: "application/json" };
    const headers = baseUrl === OPENAI_URL ? init?.headers : bare;
    const request = JSON.stringify({ ...JSON.parse(String(init?.body)), ...fields });
    const response = await fetch(url, { method: "POST", headers, body: request, signal });
    const tap = new TransformStream<Uint8Array>({
      transform(bytes, next) {
        received.push(bytes);
        next.enqueue(bytes);
      },
    });
    const tapped = new Response(response.body?.pipeThrough(tap), response);
    if (response.ok && !response.headers.get("content-type")?.includes("json")) return tapped;
    return normalised(response, await tapped.text(), apiKey);
  };
  // Local servers need no key, but the client insists on one. OPENAI_LOG would print prompts among the results.
  const configuration = { baseURL: baseUrl, fetch: send, logLevel: "off" as const };
  return { client: { model, apiKey, maxRetries: 0, configuration }, body };
}

export interface ServerRequest extends Sampling {
  dialect: Dialect;
  schema: { name: string; schema: Record<string, unknown> } | undefined;
  maxTokens: number;
}

/** A LangChain chat model for one request, with no retry. `said` gives a field of its reply, streamed or whole. */
export function serverChat(target: Target, request: ServerRequest, signal: AbortSignal) {
  const { dialect, schema, maxTokens, temperature, seed, reasoningEffort } = request;
  // Given these itself, LangChain would choose the cap's field by the model's name, which an Azure deployment hides,
  // and would parse the reply, losing the text and the usage of one that needs repair.
  const { client, body } = connect(target, signal, {
    [dialect.reasoning ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    response_format: schema && { type: "json_schema", json_schema: { ...schema, strict: true } },
  });
  const optional = Object.entries({ seed, reasoning_effort: reasoningEffort });
  const chat = new ChatOpenAICompletions({
    ...client,
    temperature: dialect.reasoning ? undefined : temperature,
    modelKwargs: Object.fromEntries(optional.filter(([field]) => !dialect.refused.includes(field))),
  });
  const said = (field: "refusal" | "reasoning" | "reasoning_content") =>
    [...body().matchAll(new RegExp(`"${field}":\\s*("(?:[^"\\\\]|\\\\.)*")`, "g"))]
      .map(([, quoted]) => JSON.parse(quoted!) as string)
      .join("");
  return { chat, said };
}

/** One request for a vector, with no retry. Some servers answer the default encoding, base64, with zeros. */
export async function serverEmbedding(target: Target, text: string, signal: AbortSignal) {
  const { client, body } = connect(target, signal);
  const embeddings = new OpenAIEmbeddings({ ...client, encodingFormat: "float", stripNewLines: false });
  const [vector] = await embeddings.embedDocuments([text]);
  const { usage } = JSON.parse(body()) as { usage?: { prompt_tokens?: number } };
  return { vector, inputTokens: usage?.prompt_tokens };
}
