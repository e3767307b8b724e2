import { hashOf } from "../../collections/strings.ts";
import type { NamesLayout } from "./layout.ts";
import type { Words } from "./words.ts";

/** The names in an index, read as they are needed, and those that have been added since. */
export class NameTable {
  readonly #words: Words;
  readonly #layout: NamesLayout;
  readonly #numbers = new Map<string, number>();
  readonly #names = new Map<number, string>();
  count: number;

  constructor(words: Words, layout: NamesLayout) {
    this.#words = words;
    this.#layout = layout;
    this.count = layout.count;
  }

  /** The stored name with what was stored beside it. */
  entry(number: number): [string, ...unknown[]] {
    const { texts, offsets } = this.#layout;
    return JSON.parse(this.#words.text(texts, this.#words.at(offsets + number), this.#words.at(offsets + number + 1)));
  }

  nameOf(number: number): string {
    return this.#names.get(number) ?? this.#remember(this.entry(number)[0], number);
  }

  find(name: string): number | undefined {
    const known = this.#numbers.get(name);
    if (known !== undefined) return known;
    const { buckets, bucketCount } = this.#layout;
    for (let bucket = hashOf(name) % bucketCount; ; bucket = (bucket + 1) % bucketCount) {
      const number = this.#words.at(buckets + bucket) - 1;
      if (number < 0) return undefined;
      if (this.nameOf(number) === name) return number;
    }
  }

  add(name: string): number {
    const known = this.find(name);
    if (known !== undefined) return known;
    this.#remember(name, this.count);
    return this.count++;
  }

  #remember(name: string, number: number): string {
    this.#numbers.set(name, number);
    this.#names.set(number, name);
    return name;
  }
}
