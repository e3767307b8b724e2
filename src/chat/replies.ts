import type { Message } from "../domain/prompt.ts";
import { KeyedMutex } from "../runtime/keyed-mutex.ts";
import { cacheKey, type ReplyCache } from "./reply-cache.ts";
import type { ModelSettings } from "./settings.ts";
import { estimateTokens, type Ledger, type Tokens } from "./usage.ts";

/** What the cache holds. */
export type Outcome<Raw> = ({ raw: Raw } | { fault: string }) & {
  tokens: number;
  outputTokens?: number;
  repairs: number;
};

/** A request that a dry run did not send. */
export interface UnsentPrompt extends Tokens {
  agent: string;
  model: string;
  messages: Message[];
  /** Its reply is in the cache, so it would cost nothing. */
  cached: boolean;
}

/** Everything that decides a reply. Further fields are part of the key too. */
interface Keyed {
  model: string;
  messages: Message[];
  maxReplyTokens: number;
}

/** Decides whether a request is sent at all: the cache may have its reply, and the mode may forbid it. */
export class Replies {
  readonly #mode: ModelSettings["mode"];
  readonly #cache: ReplyCache;
  readonly #ledger: Ledger;
  readonly #onUnsent: ((prompt: UnsentPrompt) => void) | undefined;
  /** Equal requests take turns, so that the second finds the first one's reply in the cache. */
  readonly #mutex = new KeyedMutex<string>();
  readonly #listed = new Set<string>();

  constructor(
    mode: ModelSettings["mode"],
    cache: ReplyCache,
    ledger: Ledger,
    onUnsent?: (prompt: UnsentPrompt) => void,
  ) {
    this.#mode = mode;
    this.#cache = cache;
    this.#ledger = ledger;
    this.#onUnsent = onUnsent;
  }

  /** Answers from the cache where it can. A fault is cached too, but only so that an offline replay repeats it. */
  get<Raw>(
    request: Keyed,
    { agent, users, inProcess = false }: { agent: string; users: string[]; inProcess?: boolean },
    send: () => Promise<Outcome<Raw>>,
  ): Promise<{ outcome: Outcome<Raw>; source: "model" | "cache" | "none" }> {
    const { model, messages, maxReplyTokens } = request;
    const owners = [...new Set(users)].sort();
    const key = cacheKey([request, owners]);
    // A model in this process sends nothing, so every mode may use it.
    const mode = inProcess ? "online" : this.#mode;
    return this.#mutex.run(key, async () => {
      const stored = (await this.#cache.reply(key)) as Outcome<Raw> | undefined;
      const cached = stored !== undefined && ("raw" in stored || mode === "offline");
      if (mode === "dry-run" && !this.#listed.has(key)) {
        this.#listed.add(key);
        const inputTokens = estimateTokens(...messages.map(({ content }) => content));
        const tokens = { inputTokens, outputTokens: maxReplyTokens };
        if (!cached) this.#ledger.add(agent, model, { requests: 1, ...tokens });
        this.#onUnsent?.({ agent, model, messages, cached, ...tokens });
      }
      if (cached) {
        this.#ledger.add(agent, model, { cached: 1 });
        return { outcome: stored, source: "cache" };
      }
      if (mode !== "online") {
        const fault = mode === "offline" ? "offline, and the reply is not cached" : "dry run";
        return { outcome: { fault, tokens: 0, repairs: 0 }, source: "none" };
      }
      const outcome = await send();
      if (this.#mode === "online") await this.#cache.saveReply(key, outcome, owners);
      return { outcome, source: "model" };
    });
  }
}
