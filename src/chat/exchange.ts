import { coerceMessageLikeToMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ChatEvent, Prompt } from "../domain/prompt.ts";
import type { Request } from "./completion.ts";
import type { ChatModel, Sampling } from "./model.ts";
import type { ModelSettings } from "./settings.ts";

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
}

/** A request, and who hears of it. */
export interface Exchange extends Request {
  mayCallTools: boolean;
  onEvent: ((event: ChatEvent) => void) | undefined;
}

/** Samples at a temperature of 0 would all be the same. */
const SAMPLING_TEMPERATURE = 0.7;
/** Room in a reply for the calls of tools. */
const TOOL_CALL_TOKENS = 256;

/** The first request for a prompt, under the settings as the step overrides them. */
export function exchangeOf(
  model: ChatModel,
  prompt: Prompt<unknown>,
  asking: Asking,
  settings: ModelSettings,
): Omit<Exchange, "signal" | "priority" | "onSpent"> {
  const { agent, sample, config = {}, onEvent } = asking;
  const { toolRounds, streamTokens } = settings;
  const tools = toolRounds > 0 ? (asking.tools ?? []) : [];
  const seed = asking.seed ?? settings.seed;
  const sampling = Object.entries({
    temperature:
      asking.temperature ?? settings.temperature ?? (sample === undefined ? undefined : SAMPLING_TEMPERATURE),
    // One seed would give every sample the same words.
    seed: seed === undefined ? undefined : seed + (sample ?? 0),
    reasoningEffort: asking.reasoningEffort ?? settings.reasoningEffort,
  });
  return {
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
    onToken: streamTokens && onEvent ? (text) => onEvent({ type: "token", text }) : undefined,
  };
}
