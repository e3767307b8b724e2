import { getOrCreate } from "../collections/tally.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Message, Prompt, Reading } from "../domain/prompt.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";
import { type Budget, tokenBudget } from "./budget.ts";
import { Conversations, type Result } from "./conversation.ts";
import { Fault } from "./faults.ts";
import { cacheKey, memoryCache, type ReplyCache } from "./reply-cache.ts";
import { Sender } from "./sender.ts";
import { type ModelSettings, type ModelSettingsInput, modelSettingsSchema } from "./settings.ts";
import { estimateTokens, Ledger, type Tokens, type Usage } from "./usage.ts";

export interface Asking {
  /** Whose account the tokens go to. */
  agent: string;
  /** The chat model. The default is the agent's. */
  model?: string | undefined;
  /** Everyone whose data the request holds, peers too. */
  users: string[];
  /** Any object that all the requests of one prediction share. */
  run?: object | undefined;
  signal?: AbortSignal | undefined;
  /** Streams the reply. After a retry or a repair the text starts again. */
  onToken?: ((text: string) => void) | undefined;
}

/** A value, or why there is none. `tokens` is what the answer took when it was first given, cached or not. */
export type Answer<T> = Reading<T> & { model: string; tokens: number; repairs: number };

/** A request that a dry run did not send. */
export interface UnsentPrompt extends Tokens {
  agent: string;
  model: string;
  messages: Message[];
}

export interface ClientParts {
  apiKey?: string | undefined;
  cache?: ReplyCache | undefined;
  /** Takes the place of `budgetTokens`, for a budget that several processes share. */
  budget?: Budget | undefined;
  onUnsent?: ((prompt: UnsentPrompt) => void) | undefined;
}

/** What the cache holds. */
type Outcome<Raw> = Result<Raw> & { tokens: number };

/**
 * Chat and embedding models behind an OpenAI-compatible server. A model that fails gives an answer with a `fault`;
 * only a refused key, an unknown model, a spent budget and an abort throw.
 *
 * @example
 * const client = new ModelClient({ model: "llama3.2", baseUrl: "http://127.0.0.1:11434/v1" }, { cache: store });
 * const answer = await client.ask(prompt, { agent: "intention", users: ["349"] });
 */
export class ModelClient {
  readonly settings: ModelSettings;
  readonly #parts: ClientParts;
  readonly #cache: ReplyCache;
  readonly #sender: Sender;
  readonly #conversations: Conversations;
  readonly #ledger: Ledger;
  /** Equal requests take turns, so that the second finds the first one's reply in the cache. */
  readonly #mutex = new KeyedMutex<string>();
  readonly #unsent = new Set<string>();
  readonly #priorities = new WeakMap<object, number>();
  #lowestPriority = 0;

  constructor(settings: ModelSettingsInput, parts: ClientParts = {}) {
    this.settings = parseInput(modelSettingsSchema, settings, "The model configuration");
    const { budgetTokens, prices } = this.settings;
    const budget = parts.budget ?? (budgetTokens === undefined ? undefined : tokenBudget(budgetTokens));
    this.#parts = parts;
    this.#cache = parts.cache ?? memoryCache();
    this.#sender = new Sender(this.settings, parts.apiKey, budget);
    this.#conversations = new Conversations(this.settings, this.#sender, parts.apiKey);
    this.#ledger = new Ledger(prices);
  }

  /** The agent's chat model, if there is one: its own in the settings, else in its topology, else the common one. */
  modelFor(agent: string, topologyModels: Record<string, string> = {}): string | undefined {
    const { agentModels, model } = this.settings;
    return [agentModels, topologyModels].find((models) => Object.hasOwn(models, agent))?.[agent] ?? model;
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

  async ask<T>(prompt: Prompt<T>, asking: Asking): Promise<Answer<T>> {
    const { model = this.modelFor(asking.agent) } = asking;
    if (!model) throw new WhitherError("invalid-input", `No model is named for ${asking.agent}.`, "Give --model.");
    const { baseUrl, replySchema } = this.settings;
    const { messages, schema, maxReplyTokens } = prompt;
    const request = { baseUrl, model, messages, schema, replySchema, maxReplyTokens };
    const line = { model, signal: asking.signal, onToken: asking.onToken, priority: this.#priorityOf(asking) };
    const outcome = await this.#once(request, asking, () =>
      this.#metered(model, asking, (onSpent) => this.#conversations.hold(prompt, { ...line, onSpent })),
    );
    const reading = "raw" in outcome ? prompt.read(outcome.raw) : { fault: outcome.fault };
    return { ...reading, model, tokens: outcome.tokens, repairs: outcome.repairs };
  }

  /** A vector of length 1, from the embedding model. */
  async embed(text: string, asking: Asking): Promise<Answer<number[]>> {
    const { embeddingModel: model, embeddingBaseUrl: baseUrl = this.settings.baseUrl } = this.settings;
    if (!model) throw new WhitherError("invalid-input", "No embedding model is named.", "Give --embedding-model.");
    const request = { baseUrl, model, messages: [{ role: "user" as const, content: text }], maxReplyTokens: 0 };
    const priority = this.#priorityOf(asking);
    const { tokens, repairs, ...outcome } = await this.#once(request, asking, () =>
      this.#metered(model, asking, async (onSpent) => {
        const job = { model, baseUrl, texts: [text], maxReplyTokens: 0, signal: asking.signal, priority, onSpent };
        const { vector } = await this.#sender.send({ ...job, send: ({ embed }, target) => embed(target, text) });
        return { raw: vector, repairs: 0 };
      }),
    );
    return { ...("raw" in outcome ? { value: outcome.raw } : outcome), model, tokens, repairs };
  }

  /**
   * Earlier predictions go first, and a request of no prediction, such as for a lesson, before them all. Served in
   * turn, a whole batch would advance abreast, and a budget could be spent with no prediction finished.
   */
  #priorityOf({ run }: Asking): number {
    return run ? getOrCreate(this.#priorities, run, () => --this.#lowestPriority) : 0;
  }

  /** Answers from the cache where it can. A fault is cached too, but only so that an offline replay repeats it. */
  #once<Raw>(
    request: { model: string; messages: Message[]; maxReplyTokens: number },
    { agent, users }: Asking,
    send: () => Promise<Outcome<Raw>>,
  ): Promise<Outcome<Raw>> {
    const { model, messages, maxReplyTokens } = request;
    const { mode } = this.settings;
    const owners = [...new Set(users)].sort();
    const key = cacheKey([request, owners]);
    return this.#mutex.run(key, async () => {
      const cached = (await this.#cache.reply(key)) as Outcome<Raw> | undefined;
      if (cached && ("raw" in cached || mode === "offline")) {
        this.#ledger.add(agent, model, { cached: 1 });
        return cached;
      }
      if (mode === "offline") return { fault: "offline, and the reply is not cached", tokens: 0, repairs: 0 };
      if (mode === "dry-run") {
        if (!this.#unsent.has(key)) {
          this.#unsent.add(key);
          const inputTokens = estimateTokens(...messages.map(({ content }) => content));
          this.#ledger.add(agent, model, { requests: 1, inputTokens, outputTokens: maxReplyTokens });
          this.#parts.onUnsent?.({ agent, model, messages, inputTokens, outputTokens: maxReplyTokens });
        }
        return { fault: "dry run", tokens: 0, repairs: 0 };
      }
      const outcome = await send();
      await this.#cache.saveReply(key, outcome, owners);
      return outcome;
    });
  }

  /** Counts the tokens of every request that `run` sends, and turns its Fault into an outcome. */
  async #metered<Raw>(
    model: string,
    { agent }: Asking,
    run: (onSpent: (spent: Tokens) => void) => Promise<Result<Raw>>,
  ): Promise<Outcome<Raw>> {
    let tokens = 0;
    const result = await run((spent) => {
      tokens += spent.inputTokens + spent.outputTokens;
      this.#ledger.add(agent, model, { ...spent, requests: 1 });
    }).catch((error: unknown) => {
      if (!(error instanceof Fault)) throw error;
      return { fault: error.message, repairs: 0 };
    });
    return { ...result, tokens };
  }
}
