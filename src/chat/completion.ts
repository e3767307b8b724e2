import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { getOrCreate } from "../collections/tally.ts";
import type { Prompt } from "../domain/prompt.ts";
import { type Call, callModel } from "./call.ts";
import { DEFAULT_THINKING_TOKENS, type Dialect, firstDialect, nextDialect, schemaToSend } from "./dialect.ts";
import { Fault, withoutKey } from "./faults.ts";
import { type ChatModel, modelName, type Sampling } from "./model.ts";
import type { Job, Sender } from "./sender.ts";
import type { ModelSettings } from "./settings.ts";
import type { Tokens } from "./usage.ts";

export interface Request extends Call, Pick<Job<Completion>, "signal" | "priority" | "onSpent"> {
  model: ChatModel;
  prompt: Prompt<unknown>;
  sampling: Sampling;
}

export interface Completion extends Partial<Tokens> {
  message: AIMessage;
  /** The answer, without the thinking before it. */
  text: string;
  thought: boolean;
  /** The reply ran into its cap. */
  cutOff: boolean;
  /** Why the model declined to answer, or "". */
  refusal: string;
}

/** A message as a model reads it, tool calls included. */
export function textOf(message: BaseMessage): string {
  const calls = (message as AIMessage).tool_calls ?? [];
  return [message.text, ...calls.map(({ name, args }) => `${name}(${JSON.stringify(args)})`)]
    .filter(Boolean)
    .join("\n");
}

/** Some chat templates put the opening tag in the prompt, so that the reply has only the closing one. */
const THOUGHTS = /^(?!\s*\{).*?<\/think>|^\s*<think>.*/s;

function read(
  message: AIMessage,
  maxTokens: number,
  said: (field: "refusal" | "reasoning" | "reasoning_content") => string,
) {
  const { input_tokens = 0, output_tokens = 0, total_tokens = 0, output_token_details } = message.usage_metadata ?? {};
  const { finish_reason, stop_reason, done_reason } = message.response_metadata;
  const ending = String(finish_reason ?? stop_reason ?? done_reason);
  // Gemini counts its thinking only in the total.
  const outputTokens = Math.max(output_tokens, total_tokens - input_tokens);
  const hidden = outputTokens > output_tokens || output_token_details?.reasoning;
  const filtered = ["content_filter", "refusal"].includes(ending) ? ending.replace("_", " ") : "";
  return {
    message,
    text: message.text.replace(THOUGHTS, "").trim(),
    thought: THOUGHTS.test(message.text) || Boolean(hidden || said("reasoning") || said("reasoning_content")),
    cutOff: /^(length|max_tokens)$/i.test(ending) || outputTokens >= maxTokens,
    refusal: said("refusal") || String(message.additional_kwargs.refusal ?? "") || filtered,
    inputTokens: input_tokens,
    outputTokens,
  };
}

/** Gets one reply out of a chat model, in whichever dialect its server turns out to speak. */
export class Completions {
  readonly #settings: ModelSettings;
  readonly #sender: Sender;
  readonly #apiKey: string | undefined;
  readonly #dialects = new Map<string, Dialect>();

  constructor(settings: ModelSettings, sender: Sender, apiKey: string | undefined) {
    this.#settings = settings;
    this.#sender = sender;
    this.#apiKey = apiKey;
  }

  async complete(request: Request): Promise<Completion> {
    const name = modelName(request.model);
    let dialect = getOrCreate(this.#dialects, name, () => firstDialect(name, this.#settings));
    // An object was set up by its owner, and we have nothing to vary.
    if (typeof request.model !== "string") return this.#send(request, dialect);
    const learn = (next: Dialect) => {
      dialect = next;
      this.#dialects.set(name, next);
    };
    for (;;) {
      try {
        const reply = await this.#send(request, dialect);
        if (dialect.thinks || !reply.thought || this.#settings.thinkingTokens !== undefined) return reply;
        learn({ ...dialect, thinks: true });
        if (!reply.cutOff) return reply;
      } catch (error) {
        const next = error instanceof Fault && nextDialect(dialect, error);
        if (!next) throw error;
        learn(next);
      }
    }
  }

  async #send(request: Request, dialect: Dialect): Promise<Completion> {
    const { model, prompt, sampling, messages, tools = [], config } = request;
    const thinks = dialect.thinks || (sampling.reasoningEffort ?? "none") !== "none";
    const maxTokens = prompt.maxReplyTokens + (this.#settings.thinkingTokens ?? (thinks ? DEFAULT_THINKING_TOKENS : 0));
    const isNamed = typeof model === "string";
    const schema = isNamed ? schemaToSend(prompt, dialect) : undefined;
    const target = {
      model: modelName(model),
      baseUrl: isNamed ? this.#settings.baseUrl : undefined,
      apiKey: this.#apiKey,
    };
    const attached = [schema ?? [], tools.map((tool) => convertToOpenAITool(tool))].flat();
    // Loading the OpenAI client takes longer than a keyless prediction, so it waits for the first request.
    const server = isNamed ? await import("./openai-server.ts") : undefined;
    const reply = await this.#sender.send({
      ...request,
      target,
      texts: [...messages.map(textOf), ...attached.map((part) => JSON.stringify(part))],
      maxReplyTokens: maxTokens,
      async send(signal) {
        const { chat, said } = isNamed
          ? server!.serverChat(target, { temperature: 0, ...sampling, dialect, schema, maxTokens }, signal)
          : { chat: model, said: () => "" };
        const options = { ...config, ...(!isNamed && sampling), maxRetries: 0, signal };
        return read(await callModel(chat, { ...request, config: options }), maxTokens, said);
      },
    });
    return { ...reply, text: withoutKey(reply.text, this.#apiKey) };
  }
}
