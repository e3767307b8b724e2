import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { getOrCreate } from "../collections/tally.ts";
import { cacheKey } from "./reply-cache.ts";

const WHOLE = { depth: 4, maxArrayLength: null, maxStringLength: null };
/** Closures, private fields and what lies too deep to be shown. */
const HIDDEN_STATE = /\[(\w*Function\b|Object\]|Array\])|this\.#/;

const identities = new WeakMap<object, string>();

function describe(model: object): string {
  const source = String(model.constructor);
  // LangChain's own integrations say how to make them again, and leave out their keys.
  const isIntegration = Object.hasOwn(model.constructor, "lc_name") && Reflect.get(model, "lc_serializable");
  if (isIntegration) return cacheKey([source, model]);
  const description = source + inspect({ ...model, caller: undefined }, WHOLE);
  return HIDDEN_STATE.test(description) ? randomUUID() : cacheKey(description);
}

/**
 * Tells model objects apart in the cache, by their class and settings when first seen. One whose settings cannot be
 * read shares its replies with no other object.
 */
export function identityOf(model: object): string {
  return getOrCreate(identities, model, () => describe(model));
}
