import { detached } from "./cells/remembering.ts";

/**
 * The distinct ids that an import has met, for its report. A Set would do, but it hashes and compares text that was
 * cut from a chunk on V8's slow path, which took a seventh of a whole import. Ids are told apart by 60 bits of hash.
 */
export class DistinctIds {
  readonly ids: string[] = [];
  readonly #checks = new Map<number, number>();

  add(id: string): void {
    let key = 0x811c9dc5;
    let check = id.length;
    for (let at = 0; at < id.length; at++) {
      const code = id.charCodeAt(at);
      key = Math.imul(key ^ code, 0x01000193);
      check = Math.imul(check + code, 0x5bd1e995);
      check ^= check >>> 15;
    }
    for (key >>= 2, check >>= 2; ; key++) {
      const known = this.#checks.get(key);
      if (known === check) return;
      if (known === undefined) break;
    }
    this.#checks.set(key, check);
    this.ids.push(detached(id));
  }
}
