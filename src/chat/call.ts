import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { WhitherError } from "../domain/errors.ts";
import { privately } from "../tracing/on-request.ts";
import { modelName } from "./model.ts";

export interface Call {
  messages: BaseMessage[];
  /** The run's config, with any call options for the model. */
  config: RunnableConfig;
  tools?: StructuredToolInterface[];
  /** With it the reply is streamed. */
  onToken?: ((text: string) => void) | undefined;
}

/** One LangChain chat-model call, as the run's callbacks and streams see it. */
export function callModel(model: BaseChatModel, { messages, config, tools = [], onToken }: Call): Promise<AIMessage> {
  const runnable = tools.length > 0 ? model.bindTools?.(tools) : model;
  if (!runnable) {
    throw new WhitherError("invalid-input", `${modelName(model)} cannot call tools.`, "Use a model with bindTools.");
  }
  return privately(config, async (options) => {
    if (!onToken) return runnable.invoke(messages, options);
    let whole: AIMessageChunk | undefined;
    for await (const chunk of await runnable.stream(messages, options)) {
      if (chunk.text) onToken(chunk.text);
      whole = whole?.concat(chunk) ?? chunk;
    }
    return whole ?? new AIMessage("");
  });
}

/** Says a cached reply again, so that callbacks and streams see it like any other. */
export class CachedReply extends BaseChatModel {
  readonly #model: string;
  readonly #reply: AIMessage;

  constructor(model: string, { text, tool_calls }: AIMessage) {
    super({});
    this.#model = model;
    const usage_metadata = { input_tokens: 0, output_tokens: 0, total_tokens: 0 };
    this.#reply = new AIMessage({ content: text, tool_calls, usage_metadata });
  }

  override getLsParams() {
    return { ls_model_type: "chat" as const, ls_provider: "cache", ls_model_name: this.#model };
  }

  _llmType(): string {
    return "cache";
  }

  async _generate(): Promise<ChatResult> {
    return { generations: [{ text: this.#reply.text, message: this.#reply }] };
  }
}
