import { type BaseMessage, coerceMessageLikeToMessage, HumanMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { z } from "zod";
import { getOrCreate } from "../collections/tally.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { ChatEvent, Prompt, Reading } from "../domain/prompt.ts";
import { type Budget, tokenBudget } from "./budget.ts";
import { Completions } from "./completion.ts";
import { type ChatOutcome, converse, type Exchange, plainMessages, replay, toolRequestOf } from "./conversation.ts";
import { Embedder } from "./embedding.ts";
import { identityOf } from "./identity.ts";
import { type ChatModel, chatModelSchema, embeddingModelSchema, modelName, type Sampling } from "./model.ts";
import { Replies, type UnsentPrompt } from "./replies.ts";
import { memoryCache, type ReplyCache } from "./reply-cache.ts";
import { Sender } from "./sender.ts";
import { type ModelSettings, type ModelSettingsInput, modelSettingsSchema } from "./settings.ts";
import { runTools } from "./tools.ts";
import { Ledger, type Tokens, type Usage } from "./usage.ts";

export type { UnsentPrompt };

export interface Asking extends Sampling {
  /** Whose account the tokens go to, and the name and tag of the LangChain call. */
  agent: string;
  /** The default is the agent's. */
  model?: ChatModel | undefined;
  /** Everyone whose data the request holds, peers too. */
  users: string[];
  /** Any object that all the requests of one prediction share. */
  run?: object | undefined;
  signal?: AbortSignal | undefined;
  /** The node's config. Without it no callback or trace sees the call. */
  config?: RunnableConfig | undefined;
  /** Which of several answers to one prompt this is. Each is cached apart. */
  sample?: number | undefined;
  /** What the model may call before it answers. They run again for a cached reply, which serves only if they agree. */
  tools?: StructuredToolInterface[] | undefined;
  onEvent?: ((event: ChatEvent) => void) | undefined;
  onToken?: ((text: string) => void) | undefined;
}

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

/** Samples at a temperature of 0 would all be the same. */
const SAMPLING_TEMPERATURE = 0.7;
/** Room in a reply for the calls of tools. */
const TOOL_CALL_TOKENS = 256;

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

  /** The agent's chat model, if there is one: its own in the settings, else in its topology, else the common one. */
  chatModelFor(agent: string, topologyModels: Record<string, ChatModel> = {}): ChatModel | undefined {
    const { agentModels, model } = this.#models;
    return [agentModels, topologyModels].find((models) => Object.hasOwn(models, agent))?.[agent] ?? model;
  }

  /** The name of that model. */
  modelFor(agent: string, topologyModels?: Record<string, ChatModel>): string | undefined {
    const model = this.chatModelFor(agent, topologyModels);
    return model && modelName(model);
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
    const first = this.#exchangeOf(prompt, asking);
    const totals = { model: modelName(first.model), tokens: 0, inputTokens: 0, outputTokens: 0, repairs: 0 };
    for (let exchange = first, round = 1; ; round++) {
      const outcome = await this.#outcomeOf(exchange, asking);
      totals.tokens += outcome.tokens;
      totals.outputTokens += outcome.outputTokens ?? 0;
      totals.inputTokens = totals.tokens - totals.outputTokens;
      totals.repairs += outcome.repairs;
      const request = toolRequestOf(outcome);
      if (!request) return { ...("raw" in outcome ? prompt.read(outcome.raw) : { fault: outcome.fault }), ...totals };
      const messages: BaseMessage[] = [
        ...exchange.messages,
        request,
        ...(await runTools(request.tool_calls!, exchange)),
      ];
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
    return {
      ...("raw" in outcome ? { value: outcome.raw } : { fault: outcome.fault }),
      model,
      tokens,
      inputTokens: tokens,
      outputTokens: 0,
      repairs,
    };
  }

  #exchangeOf(prompt: Prompt<unknown>, asking: Asking): Exchange {
    const { agent, sample, config = {}, onEvent, model = this.chatModelFor(agent) } = asking;
    if (!model) throw new WhitherError("invalid-input", `No model is named for ${agent}.`, "Give --model.");
    const { toolRounds, streamTokens } = this.settings;
    const tools = toolRounds > 0 ? (asking.tools ?? []) : [];
    const seed = asking.seed ?? this.settings.seed;
    const sampling = Object.entries({
      temperature:
        asking.temperature ?? this.settings.temperature ?? (sample === undefined ? undefined : SAMPLING_TEMPERATURE),
      // One seed would give every sample the same words.
      seed: seed === undefined ? undefined : seed + (sample ?? 0),
      reasoningEffort: asking.reasoningEffort ?? this.settings.reasoningEffort,
    });
    return {
      ...this.#jobOf(modelName(model), asking),
      model,
      prompt: { ...prompt, maxReplyTokens: prompt.maxReplyTokens + (tools.length > 0 ? TOOL_CALL_TOKENS : 0) },
      messages: prompt.messages.map(({ role, content }) => coerceMessageLikeToMessage([role, content])),
      sampling: Object.fromEntries(sampling.filter(([, value]) => value !== undefined)),
      tools,
      mayCallTools: tools.length > 0,
      config: {
        callbacks: config.callbacks,
        configurable: config.configurable,
        runName: agent,
        tags: [...(config.tags ?? []), agent],
        metadata: { ...config.metadata, agent, prompt: prompt.name },
      },
      onEvent,
      onToken: asking.onToken ?? (streamTokens && onEvent ? (text) => onEvent({ type: "token", text }) : undefined),
    };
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
