import { z } from "zod";
import { engineSchema } from "../domain/decisions.ts";
import { modelNameSchema, samplingSchema } from "./model.ts";

export const OPENAI_URL = "https://api.openai.com/v1";

const serverUrl = z
  .url({ protocol: /^https?$/, error: "expected an http(s) URL such as http://127.0.0.1:11434/v1" })
  .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), "expected no password or query; the key is OPENAI_API_KEY")
  .transform((url) => url.replace(/\/+$/, ""));

/** How to reach models. It holds no secret, so it may be logged; the key travels apart. */
export const modelSettingsSchema = z.strictObject({
  model: modelNameSchema.optional().describe("The chat model. Without one no prompt is sent."),
  engine: engineSchema.optional().describe("How the agents decide. The default is the topology's."),
  agentModels: z
    .record(z.string(), modelNameSchema)
    .default({})
    .describe("Another chat model for some agents, by agent."),
  inTopology: z.boolean().optional().describe("The topology names chat models of its own."),
  baseUrl: serverUrl.default(OPENAI_URL).describe("An OpenAI-compatible server."),
  embeddingModel: modelNameSchema
    .optional()
    .describe("Embeds notes, profiles and lessons, in place of the keyless vectors."),
  embeddingBaseUrl: serverUrl.optional().describe("The embedding model's server, if it is another."),
  ...samplingSchema.shape,
  concurrency: z.int().min(1).max(1024).default(8).describe("Requests in flight at once."),
  // Node's fetch gives up after 300 s whatever we ask.
  timeoutMs: z.int().min(1).max(300_000).default(120_000).describe("How long one request may take."),
  retries: z.int().min(0).max(10).default(2).describe("Further tries after a 429, a 5xx or a timeout."),
  backoffMs: z.int().min(0).default(500).describe("The first wait between tries. It doubles."),
  repairs: z.int().min(0).max(5).default(1).describe("How often an unusable reply is sent back."),
  toolRounds: z.int().min(0).max(20).default(4).describe("How often a model may call tools before it must answer."),
  replySchema: z
    .enum(["flat", "bounded", "none"])
    .default("flat")
    .describe("The JSON Schema sent: flat suits every server; bounded adds lengths, which keeps small models short."),
  streamTokens: z.boolean().default(true).describe("Whether replies stream into the trace."),
  thinkingTokens: z.int().min(0).optional().describe("Reply tokens on top of each prompt's cap, for reasoning."),
  budgetTokens: z.int().min(0).optional().describe("The most tokens that may be spent."),
  prices: z
    .record(z.string(), z.strictObject({ input: z.number().min(0), output: z.number().min(0) }))
    .default({})
    .describe("US dollars per million tokens, by model."),
  mode: z
    .enum(["online", "offline", "dry-run"])
    .default("online")
    .describe("offline replays cached replies only; dry-run lists the prompts. Neither sends anything."),
});

export type ModelSettings = z.output<typeof modelSettingsSchema>;
export type ModelSettingsInput = z.input<typeof modelSettingsSchema>;
