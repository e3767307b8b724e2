import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  mapStoredMessageToChatMessage,
  type StoredMessage,
} from "@langchain/core/messages";
import type { Message } from "../domain/prompt.ts";
import { CachedReply, callModel } from "./call.ts";
import { type Completion, type Completions, textOf } from "./completion.ts";
import type { Exchange } from "./exchange.ts";
import { Fault } from "./faults.ts";
import { modelName } from "./model.ts";
import type { Outcome } from "./replies.ts";
import { type Tokens, wasShortened } from "./usage.ts";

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

const CUT_OFF = "the reply was cut off at its token limit";

const callsTools = ({ tool_calls = [] }: AIMessage) => tool_calls.length > 0;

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
function faultIn(reply: Completion | Fault, { prompt, mayCallTools }: Exchange, messages: BaseMessage[]) {
  if (reply instanceof Fault) return { fault: reply.message, final: true };
  if (wasShortened(plainMessages(messages), reply.inputTokens)) {
    return { fault: "the server cut the prompt short; raise its context length", final: true };
  }
  if (reply.refusal) return { fault: `the model refused: ${reply.refusal.slice(0, 240)}`, final: true };
  if (callsTools(reply.message) && mayCallTools) return undefined;
  const reading = reply.text
    ? prompt.read(reply.text)
    : { fault: callsTools(reply.message) ? "no tools are left to call" : "the reply was empty" };
  if (!("fault" in reading)) return undefined;
  return { fault: reply.cutOff ? CUT_OFF : reading.fault, final: false };
}

/** The repair loop: an unusable reply goes back with what is wrong with it. */
export async function converse(
  exchange: Exchange,
  completions: Completions,
  mostRepairs: number,
): Promise<ChatOutcome> {
  const rejected: Attempt[] = [];
  const total = { tokens: 0, outputTokens: 0 };
  const onSpent = (spent: Tokens) => {
    total.tokens += spent.inputTokens + spent.outputTokens;
    total.outputTokens += spent.outputTokens;
    exchange.onSpent(spent);
  };
  for (let repairs = 0, room = 1; ; repairs++) {
    const messages = announce(exchange, rejected);
    const maxReplyTokens = exchange.prompt.maxReplyTokens * room;
    const prompt = { ...exchange.prompt, maxReplyTokens, schema: schemaFor(exchange, messages) };
    const before = total.tokens;
    const reply = await completions.complete({ ...exchange, messages, prompt, onSpent }).catch(Fault.caught);
    const attempt = { text: reply instanceof Fault ? "" : reply.text, tokens: total.tokens - before };
    const wrong = faultIn(reply, exchange, messages);
    exchange.onEvent?.({ type: "reply", ...attempt, cached: false, ...(wrong && { fault: wrong.fault }) });
    if (!wrong) {
      const { message } = reply as Completion;
      const toolRequest =
        exchange.mayCallTools && callsTools(message) ? new AIMessage({ ...message }).toDict() : undefined;
      return { raw: attempt.text, ...total, repairs, rejected, toolRequest };
    }
    rejected.push({ ...attempt, fault: wrong.fault });
    if (wrong.final || repairs === mostRepairs) return { fault: wrong.fault, ...total, repairs, rejected };
    room = wrong.fault === CUT_OFF ? 2 : 1;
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
  const attempts = [...rejected];
  if ("raw" in outcome) attempts.push({ text: outcome.raw, tokens });
  else if (attempts.length === 0) attempts.push({ text: "", tokens, fault: outcome.fault });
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
