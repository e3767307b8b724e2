import { detached, hashOf } from "./strings.ts";
import { withRoom } from "./with-room.ts";

/** A slot's words. An empty slot's `count` is 0. */
const [HASH, COUNT, START, LENGTH, SLOT_WORDS] = [0, 1, 2, 3, 4];

/**
 * Numbers names in order of first appearance. A Map would do, but it hashes and compares text that was cut from a
 * file's chunk on V8's slow path, which took a third of a large import.
 */
export class Numbering {
  readonly all: string[] = [];
  #slots = new Int32Array(16 * SLOT_WORDS);
  #codes = new Uint16Array(0);
  #codesUsed = 0;

  of(name: string): number {
    const [slots, hash] = [this.#slots, hashOf(name) | 0];
    let slot = Math.imul(hash, SLOT_WORDS) & (slots.length - 1);
    for (; slots[slot + COUNT] !== 0; slot = (slot + SLOT_WORDS) & (slots.length - 1)) {
      if (slots[slot + HASH] === hash && this.#holds(slot, name)) return slots[slot + COUNT]! - 1;
    }
    slots.set([hash, this.all.push(detached(name)), this.#codesUsed, name.length], slot);
    this.#codes = withRoom(this.#codes, this.#codesUsed + name.length);
    for (let at = 0; at < name.length; at++) this.#codes[this.#codesUsed++] = name.charCodeAt(at);
    if (2 * SLOT_WORDS * this.all.length > slots.length) this.#grow();
    return this.all.length - 1;
  }

  #holds(slot: number, name: string): boolean {
    if (this.#slots[slot + LENGTH] !== name.length) return false;
    const [codes, start] = [this.#codes, this.#slots[slot + START]!];
    for (let at = 0; at < name.length; at++) if (codes[start + at] !== name.charCodeAt(at)) return false;
    return true;
  }

  #grow(): void {
    const [old, slots] = [this.#slots, new Int32Array(2 * this.#slots.length)];
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + COUNT] === 0) continue;
      let slot = Math.imul(old[from + HASH]!, SLOT_WORDS) & (slots.length - 1);
      while (slots[slot + COUNT] !== 0) slot = (slot + SLOT_WORDS) & (slots.length - 1);
      slots.set(old.subarray(from, from + SLOT_WORDS), slot);
    }
    this.#slots = slots;
  }
}
