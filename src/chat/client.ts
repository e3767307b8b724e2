import { HumanMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { z } from "zod";
import { getOrCreate } from "../collections/tally.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Prompt, Reading } from "../domain/prompt.ts";
import { type Budget, tokenBudget } from "./budget.ts";
import { Completions } from "./completion.ts";
import { type ChatOutcome, converse, plainMessages, replay, toolRequestOf } from "./conversation.ts";
import { Embedder } from "./embedding.ts";
import { type Asking, type Exchange, exchangeOf } from "./exchange.ts";
import { identityOf } from "./identity.ts";
import { type ChatModel, chatModelSchema, embeddingModelSchema, modelName } from "./model.ts";
import { Replies, type UnsentPrompt } from "./replies.ts";
import { memoryCache, type ReplyCache } from "./reply-cache.ts";
import { Sender } from "./sender.ts";
import { type ModelSettings, type ModelSettingsInput, modelSettingsSchema } from "./settings.ts";
import { runTools } from "./tools.ts";
import { Ledger, type Tokens, type Usage } from "./usage.ts";

export type { Asking, UnsentPrompt };

/** A value, or why there is none. `tokens` is what the answer took when it was first given, cached or not. */
export type Answer<T> = Reading<T> & Tokens & { model: string; tokens: number; repairs: number };

export interface ClientParts {
  apiKey?: string | undefined;
  cache?: ReplyCache | undefined;
  /** Takes the place of `budgetTokens`, for a budget that several processes share. */
  budget?: Budget | undefined;
  onUnsent?: ((prompt: UnsentPrompt) => void) | undefined;
}

const modelsSchema = z.object({
  model: chatModelSchema.optional(),
  agentModels: z.record(z.string(), chatModelSchema).default({}),
  embeddingModel: embeddingModelSchema.optional(),
});

/** The settings, with a LangChain object allowed wherever they have a model's name. */
export type ModelChoices = Omit<ModelSettingsInput, keyof typeof modelsSchema.shape> & z.input<typeof modelsSchema>;

/**
 * Chat and embedding models, named or given as LangChain objects, behind one cache, budget and usage report. A model
 * that fails gives an answer with a `fault`; only a refused key, an unknown model, a spent budget and an abort throw.
 *
 * @example
 * const client = new ModelClient({ model: "llama3.2", baseUrl: "http://127.0.0.1:11434/v1" }, { cache: store });
 * const answer = await client.ask(prompt, { agent: "intention", users: ["349"] });
 */
export class ModelClient {
  /** Plain JSON, in which an object stands as its name. */
  readonly settings: ModelSettings;
  readonly #models: z.output<typeof modelsSchema>;
  readonly #embedder: Embedder | undefined;
  readonly #completions: Completions;
  readonly #replies: Replies;
  readonly #ledger: Ledger;
  readonly #priorities = new WeakMap<object, number>();
  #lowestPriority = 0;

  constructor(choices: ModelChoices, parts: ClientParts = {}) {
    this.#models = parseInput(modelsSchema, choices, "The model configuration");
    const { model, agentModels, embeddingModel } = this.#models;
    const names = {
      model: model && modelName(model),
      agentModels: Object.fromEntries(Object.entries(agentModels).map(([agent, own]) => [agent, modelName(own)])),
      embeddingModel: embeddingModel && modelName(embeddingModel),
    };
    this.settings = parseInput(modelSettingsSchema, { ...choices, ...names }, "The model configuration");
    const { budgetTokens, prices, mode } = this.settings;
    const budget = parts.budget ?? (budgetTokens === undefined ? undefined : tokenBudget(budgetTokens));
    const sender = new Sender(this.settings, budget);
    this.#completions = new Completions(this.settings, sender, parts.apiKey);
    this.#ledger = new Ledger(prices);
    this.#replies = new Replies(mode, parts.cache ?? memoryCache(), this.#ledger, parts.onUnsent);
    this.#embedder = embeddingModel
      ? new Embedder(embeddingModel, { settings: this.settings, sender, replies: this.#replies, apiKey: parts.apiKey })
      : undefined;
  }

  /** Whether `settings` says everything, so that another process can make the same client. */
  get isPortable(): boolean {
    const { model, agentModels, embeddingModel } = this.#models;
    return [model, embeddingModel, ...Object.values(agentModels)].every((one) => typeof one !== "object");
  }

  /** The chat model that the settings give an agent or a step: its own, else the common one. */
  chatModelFor(name: string): ChatModel | undefined {
    const { agentModels, model } = this.#models;
    return Object.hasOwn(agentModels, name) ? agentModels[name] : model;
  }

  /** How many predictions to keep under way so that every slot is busy, though many of them ask nothing. */
  get lookahead(): number {
    return Math.max(128, 8 * this.settings.concurrency);
  }

  /** What this client has spent, or in a dry run would spend at most, by agent and model. */
  usage(): Usage[] {
    return this.#ledger.rows();
  }

  /** Counts what other processes spent on this client's behalf. */
  addUsage(usage: Usage[]): void {
    for (const row of usage) this.#ledger.add(row.agent, row.model, row);
  }

  /** The tool loop. Each round is cached by all that the model has seen, the tools' results included. */
  async ask<T>(prompt: Prompt<T>, asking: Asking): Promise<Answer<T>> {
    const { agent, model = this.chatModelFor(agent) } = asking;
    if (!model) throw new WhitherError("invalid-input", `No model is named for ${agent}.`, "Give --model.");
    const first = { ...exchangeOf(model, prompt, asking, this.settings), ...this.#jobOf(modelName(model), asking) };
    const totals = { model: modelName(model), tokens: 0, inputTokens: 0, outputTokens: 0, repairs: 0 };
    for (let exchange: Exchange = first, round = 1; ; round++) {
      const outcome = await this.#outcomeOf(exchange, asking);
      totals.tokens += outcome.tokens;
      totals.outputTokens += outcome.outputTokens ?? 0;
      totals.inputTokens = totals.tokens - totals.outputTokens;
      totals.repairs += outcome.repairs;
      const request = toolRequestOf(outcome);
      if (!request) return { ...("raw" in outcome ? prompt.read(outcome.raw) : { fault: outcome.fault }), ...totals };
      const messages = [...exchange.messages, request, ...(await runTools(request.tool_calls!, exchange))];
      const mayCallTools = round < this.settings.toolRounds;
      if (!mayCallTools) messages.push(new HumanMessage("Call no more tools. Answer now, in the form asked for."));
      exchange = { ...exchange, messages, mayCallTools };
    }
  }

  /** A vector of length 1, from the embedding model. */
  async embed(text: string, asking: Asking): Promise<Answer<number[]>> {
    if (!this.#embedder)
      throw new WhitherError("invalid-input", "No embedding model is named.", "Give --embedding-model.");
    const model = this.#embedder.name;
    const outcome = await this.#embedder.embed(text, { ...asking, ...this.#jobOf(model, asking) });
    const { tokens, repairs } = outcome;
    const reading = "raw" in outcome ? { value: outcome.raw } : { fault: outcome.fault };
    return { ...reading, model, tokens, inputTokens: tokens, outputTokens: 0, repairs };
  }

  async #outcomeOf(exchange: Exchange, asking: Asking): Promise<ChatOutcome> {
    const { model, prompt, sampling, tools = [] } = exchange;
    const request = {
      baseUrl: typeof model === "string" ? this.settings.baseUrl : identityOf(model),
      model: modelName(model),
      messages: plainMessages(exchange.messages),
      schema: prompt.schema,
      replySchema: this.settings.replySchema,
      maxReplyTokens: prompt.maxReplyTokens,
      ...sampling,
      sample: asking.sample,
      tools: tools.length > 0 ? tools.map((tool) => convertToOpenAITool(tool)) : undefined,
    };
    const send = () => converse(exchange, this.#completions, this.settings.repairs);
    const { outcome, source } = await this.#replies.get(request, asking, send);
    if (source !== "model") await replay(exchange, outcome, source === "cache");
    return outcome;
  }

  /**
   * Earlier predictions go first, and a request of no prediction, such as for a lesson, before them all. Served in
   * turn, a whole batch would advance abreast, and a budget could be spent with no prediction finished.
   */
  #jobOf(model: string, { agent, run, config, signal = config?.signal }: Asking) {
    const priority = run ? getOrCreate(this.#priorities, run, () => --this.#lowestPriority) : 0;
    const onSpent = (spent: Tokens) => this.#ledger.add(agent, model, { ...spent, requests: 1 });
    return { signal, priority, onSpent };
  }
}
