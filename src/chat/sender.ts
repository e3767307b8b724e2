import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import pRetry from "p-retry";
import { WhitherError } from "../domain/errors.ts";
import { type Budget, Purse } from "./budget.ts";
import { classify, Fault, type Target } from "./faults.ts";
import { type ModelSettings, OPENAI_URL } from "./settings.ts";
import { estimateTokens, mostTokens, type Tokens } from "./usage.ts";

export interface Job<Reply> {
  target: Target;
  /** Everything that the server will count as input. */
  texts: string[];
  maxReplyTokens: number;
  signal: AbortSignal | undefined;
  /** Of the requests that are waiting, the one with the highest goes first. */
  priority: number;
  send(signal: AbortSignal): Promise<Reply>;
  /** Called once for each request sent, whatever came of it. */
  onSpent(tokens: Tokens): void;
}

/** The one place where requests leave: it holds the concurrency limit, the budget, the timeout and the retries. */
export class Sender {
  readonly #settings: ModelSettings;
  readonly #purse: Purse | undefined;
  readonly #queue: PQueue;
  #refusal: WhitherError | undefined;

  constructor(settings: ModelSettings, budget: Budget | undefined) {
    this.#settings = settings;
    this.#purse = budget && new Purse(budget);
    this.#queue = new PQueue({ concurrency: settings.concurrency });
  }

  /** Rejects with a Fault when the tries are used up, a WhitherError when going on is pointless, or the abort reason. */
  async send<Reply extends Partial<Tokens> & { text?: string }>(job: Job<Reply>): Promise<Reply> {
    const { model, baseUrl, apiKey } = job.target;
    if (!apiKey && baseUrl === OPENAI_URL) {
      const remedy = "Set OPENAI_API_KEY, or name your own server with --base-url.";
      throw new WhitherError("model-refused", `There is no key for "${model}" at ${OPENAI_URL}.`, remedy);
    }
    // A refusal stops what was queued behind it, but not a later run: the key or the model may have been mended.
    if (this.#queue.pending === 0) this.#refusal = undefined;
    // A request keeps its slot while it backs off, so a struggling server gets less work.
    const tries = () =>
      pRetry(() => this.#try(job), {
        retries: this.#settings.retries,
        minTimeout: this.#settings.backoffMs,
        randomize: true,
        signal: job.signal,
        shouldRetry: async ({ error }) => {
          if (!(error instanceof Fault && error.transient)) return false;
          await sleep(error.waitMs, undefined, { signal: job.signal });
          return true;
        },
      });
    return this.#queue.add(tries, { priority: job.priority });
  }

  async #try<Reply extends Partial<Tokens> & { text?: string }>(job: Job<Reply>): Promise<Reply> {
    if (this.#refusal) throw this.#refusal;
    const { target, texts, maxReplyTokens } = job;
    const settle = await this.#purse?.hold(mostTokens(texts) + maxReplyTokens);
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), this.#settings.timeoutMs);
    const signal = job.signal ? AbortSignal.any([job.signal, timeout.signal]) : timeout.signal;
    const estimated = estimateTokens(...texts);
    let spent: Tokens = { inputTokens: estimated, outputTokens: maxReplyTokens };
    try {
      signal.throwIfAborted();
      // A model object may ignore the signal.
      const aborted = once(signal, "abort").then(() => Promise.reject(signal.reason));
      const reply = await Promise.race([job.send(signal), aborted]);
      spent = {
        inputTokens: reply.inputTokens || estimated,
        outputTokens: reply.outputTokens || Math.min(maxReplyTokens, estimateTokens(reply.text ?? "")),
      };
      return reply;
    } catch (error) {
      job.signal?.throwIfAborted();
      if (timeout.signal.aborted) throw new Fault(`no reply within ${this.#settings.timeoutMs / 1000} s`);
      const failure = classify(error, target);
      if (failure instanceof WhitherError) this.#refusal = failure;
      if (!(failure instanceof Fault && failure.billed)) spent = { inputTokens: 0, outputTokens: 0 };
      throw failure;
    } finally {
      clearTimeout(timer);
      // Node keeps a combined signal alive for as long as something listens to it.
      timeout.abort();
      job.onSpent(spent);
      await settle?.(spent.inputTokens + spent.outputTokens);
    }
  }
}
