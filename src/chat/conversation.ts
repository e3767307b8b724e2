import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  mapStoredMessageToChatMessage,
  type StoredMessage,
} from "@langchain/core/messages";
import type { ChatEvent, Message } from "../domain/prompt.ts";
import { CachedReply, callModel } from "./call.ts";
import { type Completion, type Completions, type Request, textOf } from "./completion.ts";
import { Fault } from "./faults.ts";
import { modelName } from "./model.ts";
import type { Outcome } from "./replies.ts";
import { wasShortened } from "./usage.ts";

/** A request, and who hears of it. */
export interface Exchange extends Request {
  mayCallTools: boolean;
  onEvent: ((event: ChatEvent) => void) | undefined;
}

interface Attempt {
  text: string;
  tokens: number;
  fault?: string;
}

/** The last reply to one request, after any repairs. */
export type ChatOutcome = Outcome<string> & {
  /** The whole message, if it calls tools. Some servers want it back with its signatures. */
  toolRequest?: StoredMessage;
  /** The replies that could not be used. */
  rejected?: Attempt[];
};

const ROLES: Record<string, Message["role"]> = { system: "system", human: "user", ai: "assistant", tool: "tool" };

export function plainMessages(messages: BaseMessage[]): Message[] {
  return messages.map((message) => ({ role: ROLES[message.type]!, content: textOf(message) }));
}

export function toolRequestOf({ toolRequest }: ChatOutcome): AIMessage | undefined {
  return toolRequest && (mapStoredMessageToChatMessage(structuredClone(toolRequest)) as AIMessage);
}

/** Tells of the prompt that follows the rejected replies, and returns its messages. */
function announce({ prompt, model, messages: first, onEvent }: Exchange, rejected: Attempt[]): BaseMessage[] {
  const last = rejected.at(-1);
  const messages = last
    ? [
        ...first,
        new AIMessage(last.text.slice(0, 400) || "…"),
        new HumanMessage(`That cannot be used: ${last.fault}. Answer again, briefly and in the form asked for.`),
      ]
    : first;
  const repair = rejected.length;
  onEvent?.({ type: "prompt", name: prompt.name, model: modelName(model), messages: plainMessages(messages), repair });
  return messages;
}

/** What is wrong with a reply, if anything. A final fault is one that asking again would not mend. */
function faultIn(reply: Completion, { prompt, mayCallTools }: Exchange, messages: BaseMessage[]) {
  if (wasShortened(plainMessages(messages), reply.inputTokens)) {
    return { fault: "the server cut the prompt short; raise its context length", final: true };
  }
  if (reply.refusal) return { fault: `the model refused: ${reply.refusal.slice(0, 240)}`, final: true };
  const callsTools = Boolean(reply.message.tool_calls?.length);
  if (callsTools && mayCallTools) return undefined;
  const reading = reply.text
    ? prompt.read(reply.text)
    : { fault: callsTools ? "no tools are left to call" : "the reply was empty" };
  if (!("fault" in reading)) return undefined;
  return { fault: reply.cutOff ? "the reply was cut off at its token limit" : reading.fault, final: false };
}

/** The repair loop: an unusable reply goes back with what is wrong with it. */
export async function converse(
  exchange: Exchange,
  completions: Completions,
  mostRepairs: number,
): Promise<ChatOutcome> {
  const { prompt, onEvent, onSpent } = exchange;
  const rejected: Attempt[] = [];
  let tokens = 0;
  let outputTokens = 0;
  for (let cutOff = false; ; ) {
    const messages = announce(exchange, rejected);
    const [repairs, before] = [rejected.length, tokens];
    const reply: Completion | Fault = await completions
      .complete({
        ...exchange,
        messages,
        prompt: {
          ...prompt,
          maxReplyTokens: prompt.maxReplyTokens * (cutOff ? 2 : 1),
          schema: schemaFor(exchange, messages),
        },
        onSpent(spent) {
          tokens += spent.inputTokens + spent.outputTokens;
          outputTokens += spent.outputTokens;
          onSpent(spent);
        },
      })
      .catch(Fault.caught);
    const failed = reply instanceof Fault;
    const wrong = failed ? { fault: reply.message, final: true } : faultIn(reply, exchange, messages);
    const attempt = { text: failed ? "" : reply.text, tokens: tokens - before, ...(wrong && { fault: wrong.fault }) };
    onEvent?.({ type: "reply", ...attempt, cached: false });
    if (wrong) rejected.push(attempt);
    if (failed || (wrong && (wrong.final || repairs === mostRepairs)))
      return { fault: wrong!.fault, tokens, outputTokens, repairs, rejected };
    if (!wrong) {
      const callsTools = exchange.mayCallTools && reply.message.tool_calls?.length;
      const toolRequest = callsTools ? new AIMessage({ ...reply.message }).toDict() : undefined;
      return { raw: reply.text, tokens, outputTokens, repairs, rejected, toolRequest };
    }
    cutOff = reply.cutOff;
  }
}

/** A server that enforces the schema leaves no way to call a tool, so the model first gets a turn without it. */
function schemaFor({ prompt, mayCallTools }: Exchange, messages: BaseMessage[]) {
  return mayCallTools && messages.length === prompt.messages.length ? undefined : prompt.schema;
}

/** Goes through an exchange that was not sent, so that its listeners hear what they would have heard. */
export async function replay(exchange: Exchange, outcome: ChatOutcome, cached: boolean): Promise<void> {
  const { rejected = [] } = outcome;
  const tokens = rejected.reduce((left, attempt) => left - attempt.tokens, outcome.tokens);
  const attempts: Attempt[] =
    "raw" in outcome
      ? [...rejected, { text: outcome.raw, tokens }]
      : rejected.length > 0
        ? rejected
        : [{ text: "", tokens, fault: outcome.fault }];
  for (const [index, attempt] of attempts.entries()) {
    const messages = announce(exchange, attempts.slice(0, index));
    const message = (attempt.fault === undefined && toolRequestOf(outcome)) || new AIMessage(attempt.text);
    if (cached) {
      const config = { ...exchange.config, metadata: { ...exchange.config.metadata, cached } };
      await callModel(new CachedReply(modelName(exchange.model), message), {
        messages,
        config,
        onToken: exchange.onToken,
      });
    }
    exchange.onEvent?.({ type: "reply", ...attempt, cached });
  }
}
