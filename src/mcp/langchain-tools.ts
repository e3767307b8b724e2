import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import type { Whither } from "../workspace/whither.ts";
import { type AssistantOptions, assistantTools } from "./tools.ts";

/**
 * The tools that `whither mcp` serves, for a LangChain agent. Each answers in JSON.
 *
 * @example
 * const tools = whitherTools(whither, { user: "349" });
 * const reply = await model.bindTools(tools).invoke("Where will I have lunch?");
 */
export function whitherTools(whither: Whither, options: AssistantOptions): StructuredToolInterface[] {
  return assistantTools(whither, options).map(({ name, description, schema, run }) =>
    tool(async (input, { signal }) => JSON.stringify(await run(input, signal)), { name, description, schema }),
  );
}
