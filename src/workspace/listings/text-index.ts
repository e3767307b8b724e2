import { forEachInSlices } from "../../runtime/give-way.ts";

const BUCKETS = 4096;
const TEXTS_PER_BIT = 8;
const LONGEST_GRAM = 3;

function bucketOf(text: string, from: number, length: number): number {
  let hash = 0;
  for (let at = from; at < from + length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 16) % BUCKETS;
}

/** Finds the texts that hold a string. For each hashed n-gram, one bit says whether a few neighbouring texts have it. */
export class TextIndex {
  readonly #texts: string[] = [];
  readonly #rowLength: number;
  readonly #bits: Int32Array;

  private constructor(count: number) {
    this.#rowLength = Math.ceil(count / TEXTS_PER_BIT / 32);
    this.#bits = new Int32Array(BUCKETS * this.#rowLength);
  }

  static async of<Item>(items: readonly Item[], textOf: (item: Item) => string): Promise<TextIndex> {
    const index = new TextIndex(items.length);
    await forEachInSlices(items, (item) => index.#add(textOf(item)));
    return index;
  }

  #add(text: string): void {
    const bit = Math.floor((this.#texts.push(text) - 1) / TEXTS_PER_BIT);
    for (let length = 1; length <= LONGEST_GRAM; length++) {
      for (let at = 0; at + length <= text.length; at++) {
        this.#bits[bucketOf(text, at, length) * this.#rowLength + (bit >> 5)]! |= 1 << (bit & 31);
      }
    }
  }

  /** Gives `visit` the position of each text that holds `wanted`, in order, for as long as it returns true. */
  search(wanted: string, visit: (position: number) => boolean): void {
    const gram = Math.min(LONGEST_GRAM, wanted.length);
    const rows = Array.from(
      { length: wanted.length - gram + 1 },
      (_, at) => bucketOf(wanted, at, gram) * this.#rowLength,
    );
    for (let word = 0; word < this.#rowLength; word++) {
      let bits = -1;
      for (const row of rows) bits &= this.#bits[row + word]!;
      for (; bits !== 0; bits &= bits - 1) {
        const first = (32 * word + 31 - Math.clz32(bits & -bits)) * TEXTS_PER_BIT;
        for (let at = first; at < Math.min(first + TEXTS_PER_BIT, this.#texts.length); at++) {
          if (this.#texts[at]!.includes(wanted) && !visit(at)) return;
        }
      }
    }
  }
}
