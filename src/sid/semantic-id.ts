import { Tally } from "../collections/tally.ts";
import { LEVELS } from "./options.ts";

/** One code a level, and then a suffix where the codes alone would not tell the place apart. */
export type SemanticId = readonly number[];

const LETTERS = "abcd";

/** "<a_15><b_2><c_9>". */
export function formatId(id: SemanticId): string {
  return id.map((code, level) => `<${LETTERS[level]}_${code}>`).join("");
}

/**
 * The first id in a text, as far as its tokens come in order. Empty if there is none.
 *
 * @example
 * parseId("Probably <a_15> <b_2>."); // [15, 2]
 */
export function parseId(text: string): SemanticId {
  const id: number[] = [];
  for (const [, letter, code] of text.matchAll(/(?<![a-z\d])([a-d])_(\d{1,9})/g)) {
    if (letter === LETTERS[id.length]) id.push(Number(code));
    else if (id.length > 0) break;
  }
  return id;
}

/** How many leading codes two ids share, from 0 to LEVELS. */
export function sharedLevels(first: SemanticId, second: SemanticId): number {
  let shared = 0;
  while (shared < LEVELS && first[shared] === second[shared]) shared++;
  return shared;
}

/** Numbers the places that share all their codes, from 0, and leaves the others alone (GNPR-SID section 4.1.2). */
export function withSuffixes(codes: readonly SemanticId[]): SemanticId[] {
  const sharers = Tally.of(codes, String);
  const numbered = new Tally<string>();
  return codes.map((code) => {
    const key = String(code);
    if (sharers.count(key) === 1) return code;
    numbered.add(key);
    return [...code, numbered.count(key) - 1];
  });
}
