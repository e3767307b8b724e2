import type { Prompt } from "../domain/prompt.ts";
import type { Fault } from "./faults.ts";
import type { ModelSettings } from "./settings.ts";

/** What a model's server accepts. It starts from the settings and the name, and learns from refusals. */
export interface Dialect {
  reasoning: boolean;
  replySchema: ModelSettings["replySchema"];
}

/** Hidden reasoning counts against the reply's cap. */
export const DEFAULT_THINKING_TOKENS = 4000;

export function firstDialect(model: string, { replySchema }: ModelSettings): Dialect {
  return { reasoning: /(^|\/)(o\d|gpt-5(?!.*-chat))/.test(model), replySchema };
}

/** The dialect to try after a refusal, or undefined when the refusal was about something else. */
export function nextDialect(dialect: Dialect, { message, transient }: Fault): Dialect | undefined {
  if (transient) return undefined;
  if (!dialect.reasoning && /temperature|max_completion_tokens/.test(message)) return { ...dialect, reasoning: true };
  if (dialect.replySchema !== "none" && /response_format|schema/i.test(message)) {
    return { ...dialect, replySchema: dialect.replySchema === "bounded" ? "flat" : "none" };
  }
  return undefined;
}

const BOUNDS = ["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"];

/** Azure refuses ranges and counts, so the flat form leaves them out. Replies are validated at home either way. */
export function schemaToSend({ name, schema }: Prompt<unknown>, { replySchema }: Dialect) {
  if (!schema || replySchema === "none") return undefined;
  const dropped = replySchema === "flat" ? ["$schema", ...BOUNDS] : ["$schema"];
  const text = JSON.stringify(schema, (key, value) => (dropped.includes(key) ? undefined : value));
  return { name, schema: JSON.parse(text) as Record<string, unknown> };
}
