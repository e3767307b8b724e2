import type { EmbeddingsInterface } from "@langchain/core/embeddings";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { z } from "zod";

/** The name of a model on an OpenAI-compatible server, or any LangChain chat model. */
export type ChatModel = string | BaseChatModel;

/** The name of a model on a server, `hf:` and a model to run in this process, or any LangChain embeddings. */
export type EmbeddingModel = string | EmbeddingsInterface;

export const modelNameSchema = z.string().trim().min(1).max(256);

/** Objects are told by their methods, since they may come from another copy of LangChain. JSON can hold only a name. */
function nameOrObject<Model>(method: string, what: string): z.ZodType<Model, Model> {
  const fits = (value: unknown) =>
    modelNameSchema.safeParse(value).success || typeof Reflect.get(Object(value), method) === "function";
  return z.any().refine(fits, `expected a model's name or ${what}`).meta({ type: "string" });
}

export const chatModelSchema = nameOrObject<ChatModel>("generatePrompt", "a LangChain chat model");
export const embeddingModelSchema = nameOrObject<EmbeddingModel>("embedQuery", "LangChain embeddings");

/** How reports, prices and vector spaces call a model. An object goes by its `model` field, or else by its class. */
export function modelName(model: ChatModel | EmbeddingModel): string {
  if (typeof model === "string") return model.trim();
  const fields = model as { model?: unknown; modelName?: unknown };
  return modelNameSchema.safeParse(fields.model ?? fields.modelName).data ?? (model.constructor.name || "model");
}

/** How a chat model chooses its words. A run sets these, and a step can override them. */
export const samplingSchema = z.object({
  temperature: z.number().min(0).max(2).optional().describe("The default is 0, or 0.7 for a step with samples."),
  seed: z.int().optional().describe("Makes a model's sampling repeatable, where its server can."),
  reasoningEffort: z
    .enum(["none", "minimal", "low", "medium", "high", "xhigh"])
    .optional()
    .describe("How long a reasoning model thinks."),
});

export type Sampling = z.output<typeof samplingSchema>;
