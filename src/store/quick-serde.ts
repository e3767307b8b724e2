import type { SerializerProtocol } from "@langchain/langgraph-checkpoint";

/** Deeper than this may be a cycle. */
const MOST_DEPTH = 32;

/** Whether JSON alone can carry a value. A field that is undefined comes back missing, which reads the same. */
function isPlain(value: unknown, depth = 0): boolean {
  if (typeof value !== "object")
    return typeof value === "string" || typeof value === "number" || typeof value === "boolean";
  if (value === null) return true;
  if (depth > MOST_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  // LangChain marks its own encodings with these.
  if (Object.getPrototypeOf(value) !== Object.prototype || "lc" in value || "lg_name" in value) return false;
  for (const key in value) {
    const field = Reflect.get(value, key);
    if (field !== undefined && !isPlain(field, depth + 1)) return false;
  }
  return true;
}

/** A run's state is plain JSON, which is written far more quickly than by LangGraph's encoder for any value. */
export function quickSerde(careful: SerializerProtocol): SerializerProtocol {
  return {
    dumpsTyped: async (value) =>
      isPlain(value) ? ["json", Buffer.from(JSON.stringify(value))] : careful.dumpsTyped(value),
    loadsTyped: (type, data) => careful.loadsTyped(type, data),
  };
}
