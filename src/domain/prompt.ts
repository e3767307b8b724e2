export interface Message {
  role: "system" | "user" | "assistant";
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
