import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";

/** English words that carry no meaning of their own. In another language such words count like any others. */
const FUNCTION_WORDS = new Set(
  `a an the and or but of to in on at for from with by up out my our your his her their this that it i we you me us is am
   are was be will do go going get again then now`.split(/\s+/),
);
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const DIMENSIONS = 128;

/** A text's distinct words, with no case, accent or plural s. A script that has no spaces gives pairs of characters. */
export function wordsOf(text: string): string[] {
  const plain = text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|['’]/g, "");
  const words = (plain.match(/[\p{L}\p{M}\p{N}]+|\p{Extended_Pictographic}/gu) ?? []).flatMap((run) => {
    if (UNSPACED.test(run))
      return Array.from({ length: Math.max(1, run.length - 1) }, (_, at) => run.slice(at, at + 2));
    return FUNCTION_WORDS.has(run) ? [] : run.replace(/(?<=..[^s])s$/, "");
  });
  return [...new Set(words)];
}

/** A fixed direction for a word. Those of different words are nearly at right angles. */
const directions = new LRUCache<string, Buffer>({
  max: 10_000,
  memoMethod: (word) => createHash("shake256", { outputLength: DIMENSIONS }).update(word).digest(),
});

/** The keyless embedding of a note: the cosine of two is about the share of the words that they have in common. */
export function wordVector(text: string): number[] {
  const words = wordsOf(text);
  const sum = new Array<number>(DIMENSIONS).fill(0);
  for (const word of words.length > 0 ? words : [text.toLowerCase()]) {
    for (const [at, byte] of directions.memo(word).entries()) sum[at]! += byte - 127.5;
  }
  const length = Math.hypot(...sum);
  return sum.map((value) => Math.fround(value / length));
}
