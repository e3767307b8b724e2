import { getOrCreate } from "../collections/tally.ts";
import type { Message } from "../domain/prompt.ts";
import type { ModelSettings } from "./settings.ts";

export interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

/** What one agent asked of one model. */
export interface Usage extends Tokens {
  agent: string;
  model: string;
  /** Requests sent, retries and repairs included. */
  requests: number;
  /** Questions that the cache answered, at no cost. */
  cached: number;
  /** Null when the model has no price. */
  costUsd: number | null;
}

/** For dry runs, and for servers that report no usage. Prompts full of figures run at about three bytes a token. */
export function estimateTokens(...texts: string[]): number {
  return Math.ceil(Buffer.byteLength(texts.join("")) / 3);
}

const SMALLEST_CONTEXT_TOKENS = 2000;

/** Ollama silently drops what does not fit its context. The sign is a full context that is far short of the prompt. */
export function wasShortened(messages: Message[], inputTokens = 0): boolean {
  const estimated = estimateTokens(...messages.map(({ content }) => content));
  return inputTokens >= SMALLEST_CONTEXT_TOKENS && inputTokens < estimated / 2;
}

const TEMPLATE_TOKENS = 32;

/** No tokenizer makes more than one token of a byte, and a chat template adds a few to each text. */
export function mostTokens(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text) + TEMPLATE_TOKENS, 0);
}

/** Null when the model has no price. */
export function costUsd(spent: Tokens & { model: string }, prices: ModelSettings["prices"]): number | null {
  if (!Object.hasOwn(prices, spent.model)) return null;
  const { input, output } = prices[spent.model]!;
  return (spent.inputTokens * input + spent.outputTokens * output) / 1e6;
}

/** Running totals by agent and model. */
export class Ledger {
  readonly #rows = new Map<string, Omit<Usage, "costUsd">>();
  readonly #prices: ModelSettings["prices"];

  constructor(prices: ModelSettings["prices"]) {
    this.#prices = prices;
  }

  add(agent: string, model: string, change: Partial<Pick<Usage, "requests" | "cached" | keyof Tokens>>): void {
    const row = getOrCreate(this.#rows, `${agent} ${model}`, () => ({
      agent,
      model,
      requests: 0,
      cached: 0,
      inputTokens: 0,
      outputTokens: 0,
    }));
    for (const field of ["requests", "cached", "inputTokens", "outputTokens"] as const)
      row[field] += change[field] ?? 0;
  }

  rows(): Usage[] {
    return [...this.#rows.keys()].sort().map((key) => {
      const row = this.#rows.get(key)!;
      return { ...row, costUsd: costUsd(row, this.#prices) };
    });
  }
}
