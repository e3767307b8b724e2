import type { Prompt } from "../domain/prompt.ts";
import type { Fault } from "./faults.ts";
import type { ModelSettings } from "./settings.ts";

const OPTIONAL_FIELDS = ["seed", "reasoning_effort"];

/** What a model's server accepts. It starts from the settings and the name, and learns from refusals and replies. */
export interface Dialect {
  /** OpenAI's reasoning models refuse a temperature, and know the cap by another name. */
  reasoning: boolean;
  /** The model thinks before it answers, which counts against the reply's cap. */
  thinks: boolean;
  replySchema: ModelSettings["replySchema"];
  /** Optional fields of a request that the server does not know. */
  refused: string[];
}

export const DEFAULT_THINKING_TOKENS = 4000;

const REASONING = /(^|\/)(o\d|gpt-5(?!.*-chat))/;
const THINKING = /qwen-?3(?!.*(instruct|coder))|qwq|deepseek-(r1|reasoner)|gpt-oss|thinking|gemini-(2\.5|[3-9])/i;
/** vLLM names the cap's fields when a prompt is too long, which says nothing of what it accepts. */
const OVERFLOW = /context (length|window|size)|too large|max_model_len/i;

export function firstDialect(model: string, { replySchema }: ModelSettings): Dialect {
  const reasoning = REASONING.test(model);
  return { reasoning, thinks: reasoning || THINKING.test(model), replySchema, refused: [] };
}

/** The dialect to try after a refusal, or undefined when the refusal was about something else. */
export function nextDialect(dialect: Dialect, { message, transient }: Fault): Dialect | undefined {
  if (transient || !/^the server answered 4(00|22)/.test(message) || OVERFLOW.test(message)) return undefined;
  if (!dialect.reasoning && /temperature|max_completion_tokens/.test(message)) {
    return { ...dialect, reasoning: true, thinks: true };
  }
  const field = OPTIONAL_FIELDS.find((name) => message.includes(name) && !dialect.refused.includes(name));
  if (field) return { ...dialect, refused: [...dialect.refused, field] };
  if (dialect.replySchema !== "none" && /response_format|schema|response mime type/i.test(message)) {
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
