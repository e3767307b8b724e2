import { getOrCreate } from "../collections/tally.ts";
import type { Prompt } from "../domain/prompt.ts";
import { DEFAULT_THINKING_TOKENS, type Dialect, firstDialect, nextDialect, schemaToSend } from "./dialect.ts";
import { Fault, withoutKey } from "./faults.ts";
import type { Job, Sender } from "./sender.ts";
import type { ModelSettings } from "./settings.ts";
import type { Completion } from "./transport.ts";
import { wasShortened } from "./usage.ts";

/** What all the requests for one prompt share. */
export interface Line extends Pick<Job<Completion>, "model" | "signal" | "priority" | "onSpent"> {
  onToken: ((text: string) => void) | undefined;
}

export type Result<Raw> = ({ raw: Raw } | { fault: string }) & { repairs: number };

/** Gets a usable reply out of a chat model, in whichever dialect its server turns out to speak. */
export class Conversations {
  readonly #settings: ModelSettings;
  readonly #sender: Sender;
  readonly #apiKey: string | undefined;
  readonly #dialects = new Map<string, Dialect>();

  constructor(settings: ModelSettings, sender: Sender, apiKey: string | undefined) {
    this.#settings = settings;
    this.#sender = sender;
    this.#apiKey = apiKey;
  }

  /** The repair loop: an unusable reply goes back with what is wrong with it. */
  async hold(prompt: Prompt<unknown>, line: Line): Promise<Result<string>> {
    let attempt = prompt;
    for (let repairs = 0; ; repairs++) {
      const reply = await this.#complete(attempt, line);
      if (wasShortened(attempt.messages, reply.inputTokens)) {
        return { fault: "the server cut the prompt short; raise its context length", repairs };
      }
      // Open reasoning models think aloud before they answer.
      const text = withoutKey(reply.text, this.#apiKey)
        .replace(/^\s*<think>.*?(<\/think>|$)/s, "")
        .trim();
      const reading = text === "" ? { fault: "the reply was empty" } : prompt.read(text);
      if (!("fault" in reading)) return { raw: text, repairs };
      const fault = reply.cutOff ? "the reply was cut off at its token limit" : reading.fault;
      if (repairs === this.#settings.repairs) return { fault, repairs };
      attempt = {
        ...prompt,
        maxReplyTokens: prompt.maxReplyTokens * (reply.cutOff ? 2 : 1),
        messages: [
          ...prompt.messages,
          { role: "assistant", content: text.slice(0, 400) || "…" },
          { role: "user", content: `That cannot be used: ${fault}. Answer again, briefly and in the form asked for.` },
        ],
      };
    }
  }

  async #complete(prompt: Prompt<unknown>, { onToken, ...line }: Line): Promise<Completion> {
    const { baseUrl, thinkingTokens } = this.#settings;
    const { messages } = prompt;
    const { model } = line;
    for (let dialect = getOrCreate(this.#dialects, model, () => firstDialect(model, this.#settings)); ; ) {
      const { reasoning } = dialect;
      const schema = schemaToSend(prompt, dialect);
      const maxTokens = prompt.maxReplyTokens + (thinkingTokens ?? (reasoning ? DEFAULT_THINKING_TOKENS : 0));
      const request = { messages, schema, maxTokens, reasoning, onToken };
      try {
        return await this.#sender.send<Completion>({
          ...line,
          baseUrl,
          texts: [...messages.map(({ content }) => content), ...(schema ? [JSON.stringify(schema)] : [])],
          maxReplyTokens: maxTokens,
          send: ({ complete }, target) => complete(target, request),
        });
      } catch (error) {
        const next = error instanceof Fault && nextDialect(dialect, error);
        if (!next) throw error;
        dialect = next;
        this.#dialects.set(model, next);
      }
    }
  }
}
