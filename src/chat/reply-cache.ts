import { createHash } from "node:crypto";

/** Where replies are kept. A workspace's store is one. */
export interface ReplyCache {
  reply(key: string): Promise<unknown>;
  /** Inserts or replaces. `users` are all those whose data the request held, so that forgetting one can find it. */
  saveReply(key: string, reply: unknown, users: string[]): Promise<void>;
}

export function cacheKey(content: unknown): string {
  return createHash("sha256").update(JSON.stringify(content)).digest("hex");
}

/** A cache that lasts as long as the process. */
export function memoryCache(): ReplyCache {
  const replies = new Map<string, unknown>();
  return {
    reply: async (key) => replies.get(key),
    saveReply: async (key, reply) => void replies.set(key, reply),
  };
}
