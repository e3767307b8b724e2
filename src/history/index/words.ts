const PAGE_BITS = 9;
const PAGE_WORDS = 2 ** PAGE_BITS;
const NOT_LOADED = -1;
/** The most that a process keeps of an index that it reads from a file. The system's own cache has the rest. */
const CACHE_WORDS = 2 ** 24;

/** Fills `target` from this many bytes into an index. */
export type ReadAt = (target: Uint8Array, fromByte: number) => void;

/** An index's words, wholly in memory or fetched a page at a time as they are asked for. */
export class Words {
  readonly #held: Int32Array;
  readonly #bytes: Buffer;
  /** Where in `#held` each page is. */
  readonly #pages: Int32Array;
  readonly #read: ReadAt;
  #used = 0;

  static of(all: Int32Array): Words {
    const bytes = new Uint8Array(all.buffer, all.byteOffset, all.byteLength);
    const words = new Words(all.length, (target, from) => target.set(bytes.subarray(from, from + target.length)), all);
    for (const page of words.#pages.keys()) words.#pages[page] = page * PAGE_WORDS;
    return words;
  }

  constructor(
    length: number,
    read: ReadAt,
    held: Int32Array = new Int32Array(Math.min(length + PAGE_WORDS, CACHE_WORDS)),
  ) {
    this.#held = held;
    this.#bytes = Buffer.from(held.buffer, held.byteOffset, held.byteLength);
    this.#pages = new Int32Array(Math.ceil(length / PAGE_WORDS) + 1).fill(NOT_LOADED);
    this.#read = read;
  }

  at(address: number): number {
    return this.#held[this.#find(address)]!;
  }

  /** A copy of some bytes, counted from an address. */
  bytes(address: number, from: number, to: number): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(to - from);
    this.#read(bytes, 4 * address + from);
    return bytes;
  }

  text(address: number, from: number, to: number): string {
    const first = address + (from >>> 2);
    if (first >>> PAGE_BITS !== (address + (to >>> 2)) >>> PAGE_BITS) {
      return Buffer.from(this.bytes(address, from, to).buffer).toString();
    }
    const start = 4 * this.#find(first) + (from & 3);
    return this.#bytes.toString("utf8", start, start + to - from);
  }

  #find(address: number): number {
    const start = this.#pages[address >>> PAGE_BITS]!;
    return (start === NOT_LOADED ? this.#load(address >>> PAGE_BITS) : start) + (address & (PAGE_WORDS - 1));
  }

  #load(page: number): number {
    if (this.#used + PAGE_WORDS > this.#held.length) {
      this.#pages.fill(NOT_LOADED);
      this.#used = 0;
    }
    const start = this.#used;
    this.#read(this.#bytes.subarray(4 * start, 4 * (start + PAGE_WORDS)), 4 * page * PAGE_WORDS);
    this.#used += PAGE_WORDS;
    this.#pages[page] = start;
    return start;
  }
}
