import { WhitherError } from "../domain/errors.ts";
import type { ClientParts, ModelChoices, ModelClient } from "./client.ts";
import type { ReplyCache } from "./reply-cache.ts";

/** Which models to use, and how. The key defaults to OPENAI_API_KEY. */
export type ModelOptions = ModelChoices & Omit<ClientParts, "cache">;

/** Whether anything may be sent. A key or a server alone is not a request. */
export function namesModel({
  model,
  agentModels = {},
  embeddingModel,
  inTopology = false,
}: ModelOptions = {}): boolean {
  return inTopology || model !== undefined || embeddingModel !== undefined || Object.keys(agentModels).length > 0;
}

/**
 * The client for `Services.models`. It sends nothing until the options, a step or a run's context names a model.
 *
 * @example
 * const models = await openModels({ model: "gpt-4.1-mini", budgetTokens: 100_000 }, store);
 */
export async function openModels(options: ModelOptions = {}, cache?: ReplyCache): Promise<ModelClient> {
  const { apiKey = process.env.OPENAI_API_KEY?.trim() || undefined, budget, onUnsent, ...settings } = options;
  const { ModelClient } = await import("./client.ts");
  return new ModelClient(settings, { apiKey, budget, onUnsent, cache });
}

/** The same, or undefined when the options name no model. */
export async function connectModels(options: ModelOptions = {}, cache?: ReplyCache): Promise<ModelClient | undefined> {
  const { engine = "local" } = options;
  if (engine !== "local" && !namesModel({ ...options, embeddingModel: undefined })) {
    throw new WhitherError("invalid-input", `The ${engine} engine needs a chat model.`, "Name one with --model.");
  }
  return namesModel(options) ? openModels(options, cache) : undefined;
}

/** The models that the environment names, for the dev server. `whither studio` hands over its flags as JSON. */
export function modelsFromEnvironment(env: NodeJS.ProcessEnv): ModelOptions {
  return {
    model: env.WHITHER_MODEL || undefined,
    baseUrl: env.OPENAI_BASE_URL || undefined,
    embeddingModel: env.WHITHER_EMBEDDING_MODEL || undefined,
    engine: (env.WHITHER_ENGINE || undefined) as ModelOptions["engine"],
    ...JSON.parse(env.WHITHER_MODEL_SETTINGS || "{}"),
  };
}
