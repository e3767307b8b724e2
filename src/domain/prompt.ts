export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
}

/** What a reply meant, or what is wrong with it in words that the model can act on. */
export type Reading<T> = { value: T; mended?: string } | { fault: string };

/** One question for a chat model, with the way to read its answer. */
export interface Prompt<T> {
  /** Letters and dashes. Servers see it as the name of the reply's schema. */
  name: string;
  messages: Message[];
  /** The JSON Schema of the reply. Without one the reply is plain text. */
  schema?: Record<string, unknown>;
  maxReplyTokens: number;
  read(text: string): Reading<T>;
}

/** What passes between an agent and its model. Every prompt is followed by one reply, whether cached or failed. */
export type ChatEvent =
  /** `repair` is 0 for the first try, 1 for the first repair, and so on. */
  | { type: "prompt"; name: string; model: string; messages: Message[]; repair: number }
  /** After a retry the text starts again. */
  | { type: "token"; text: string }
  | { type: "reply"; text: string; tokens: number; cached: boolean; fault?: string }
  | { type: "tool-call"; name: string; args: Record<string, unknown>; result: string };
