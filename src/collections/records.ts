import { isDeepStrictEqual } from "node:util";

/** A plain object. An instance of a class, such as a chat model, is a value and is never taken apart. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Records merge key by key; anything else is replaced. */
export function merged<Base>(base: Base, change: unknown): Base {
  if (!isRecord(base) || !isRecord(change)) return (change === undefined ? base : change) as Base;
  const keys = [...new Set([...Object.keys(base), ...Object.keys(change)])];
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], change[key])])) as Base;
}

/** The least that must be merged into `base` to make `changed`. */
export function changesTo(base: Record<string, unknown>, changed: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(changed).flatMap(([key, value]) => {
    const old = base[key];
    if (isDeepStrictEqual(old, value)) return [];
    return [[key, isRecord(old) && isRecord(value) ? changesTo(old, value) : value]];
  });
  return Object.fromEntries(entries);
}

/** The entries under these keys that are there. */
export function picked<From extends object>(from: From, keys: readonly string[]): Partial<From> {
  const part: Partial<From> = {};
  for (const key of keys as (keyof From)[]) if (from[key] !== undefined) part[key] = from[key];
  return part;
}
