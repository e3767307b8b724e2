import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { type StructuredToolInterface, ToolInputParsingException } from "@langchain/core/tools";
import { WhitherError } from "../domain/errors.ts";
import { privately } from "../tracing/on-request.ts";
import type { Exchange } from "./exchange.ts";

const MOST_CALLS_A_ROUND = 8;

/** What a model can put right is told to it. Any other error is the tool's own, and stops the run. */
async function resultOf({ name, args }: ToolCall, tools: StructuredToolInterface[], { config }: Exchange) {
  const tool = tools.find((one) => one.name === name);
  if (!tool) return `Error: there is no such tool. There are: ${tools.map((one) => one.name).join(", ")}.`;
  try {
    const result: unknown = await privately({ ...config, runName: name }, (options) => tool.invoke(args, options));
    return typeof result === "string" ? result : JSON.stringify(result ?? null);
  } catch (error) {
    // By name, since the tool may come from another copy of LangChain.
    const isBadInput = error instanceof Error && error.constructor.name === ToolInputParsingException.name;
    if (isBadInput || error instanceof WhitherError) return `Error: ${error.message}`;
    throw error;
  }
}

/** Runs one round of a model's tool calls, in order. */
export async function runTools(calls: ToolCall[], exchange: Exchange): Promise<ToolMessage[]> {
  const messages: ToolMessage[] = [];
  for (const [index, call] of calls.entries()) {
    const { id = `call-${index}`, name, args } = call;
    const result =
      index < MOST_CALLS_A_ROUND
        ? await resultOf(call, exchange.tools ?? [], exchange)
        : `Error: at most ${MOST_CALLS_A_ROUND} calls are run at a time.`;
    exchange.onEvent?.({ type: "tool-call", name, args, result });
    messages.push(new ToolMessage({ tool_call_id: id, name, content: result }));
  }
  return messages;
}
