import { best } from "./sorted.ts";

/** Sums by key, in order of first appearance. */
export class Tally<Key> extends Map<Key, number> {
  total = 0;

  static of<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Tally<Key> {
    const tally = new Tally<Key>();
    for (const item of items) tally.add(keyOf(item));
    return tally;
  }

  add(key: Key, amount = 1): void {
    this.set(key, this.count(key) + amount);
    this.total += amount;
  }

  count(key: Key): number {
    return this.get(key) ?? 0;
  }

  share(key: Key): number {
    return this.total === 0 ? 0 : this.count(key) / this.total;
  }

  /** The largest sums. Ties go to the key that appeared first. */
  top(count: number): [key: Key, sum: number][] {
    return best(this, count, (entry) => entry[1]);
  }
}

/** The value under `key`, made and stored on first use. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: (key: Key) => Value,
): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = create(key);
  map.set(key, made);
  return made;
}
