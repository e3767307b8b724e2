import { WhitherError } from "../domain/errors.ts";
import type { ClientParts, ModelChoices, ModelClient } from "./client.ts";
import type { ReplyCache } from "./reply-cache.ts";

/** Which models to use, and how. The key defaults to OPENAI_API_KEY. */
export type ModelOptions = ModelChoices & Omit<ClientParts, "cache">;

/** Whether anything may be sent. A key or a server alone is not a request. */
export function namesModel({ model, agentModels = {}, embeddingModel }: ModelOptions = {}): boolean {
  return model !== undefined || embeddingModel !== undefined || Object.keys(agentModels).length > 0;
}

/**
 * The client for `Services.models`, or undefined when no model is named.
 *
 * @example
 * const models = await connectModels({ model: "gpt-4.1-mini", budgetTokens: 100_000 }, store);
 */
export async function connectModels(options: ModelOptions = {}, cache?: ReplyCache): Promise<ModelClient | undefined> {
  const { apiKey = process.env.OPENAI_API_KEY?.trim() || undefined, budget, onUnsent, ...settings } = options;
  if ((settings.engine ?? "local") !== "local" && !namesModel({ ...settings, embeddingModel: undefined })) {
    throw new WhitherError(
      "invalid-input",
      `The ${settings.engine} engine needs a chat model.`,
      "Name one with --model.",
    );
  }
  if (!namesModel(settings)) return undefined;
  const { ModelClient } = await import("./client.ts");
  return new ModelClient(settings, { apiKey, budget, onUnsent, cache });
}

/** The models that the environment names, for Studio, which has no command line of ours. */
export function modelsFromEnvironment(env: NodeJS.ProcessEnv): ModelOptions {
  return {
    model: env.WHITHER_MODEL || undefined,
    baseUrl: env.OPENAI_BASE_URL || undefined,
    embeddingModel: env.WHITHER_EMBEDDING_MODEL || undefined,
    engine: (env.WHITHER_ENGINE || undefined) as ModelOptions["engine"],
  };
}
