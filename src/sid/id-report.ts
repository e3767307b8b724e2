import { type Random, shuffled } from "../collections/random.ts";
import { getOrCreate, Tally } from "../collections/tally.ts";
import { UNCATEGORISED } from "../domain/view.ts";
import { LEVELS } from "./options.ts";

export interface LevelReport {
  /** How many of the level's codes some place has. */
  used: number;
  /** `used` as a share of the codebook. */
  usage: number;
  /** The share of categorised places that have the commonest category under their prefix. Null if none has one. */
  purity: number | null;
  /** The same with the ids dealt out at random: the purity that means nothing. */
  shuffledPurity: number | null;
}

/** How good a set of ids is (GNPR-SID sections 6.3 and 6.4). */
export interface IdReport {
  places: number;
  codebook: number;
  /** Distinct three-level codes. */
  unique: number;
  /** Three-level codes that more than one place has. */
  collisions: number;
  /** Places that needed a suffix. */
  suffixed: number;
  levels: LevelReport[];
}

function purityOf(prefixes: readonly string[], categories: readonly string[]): number | null {
  const groups = new Map<string, Tally<string>>();
  categories.forEach((category, place) => {
    if (category !== UNCATEGORISED) getOrCreate(groups, prefixes[place]!, () => new Tally()).add(category);
  });
  let commonest = 0;
  let all = 0;
  for (const group of groups.values()) {
    commonest += group.top(1)[0]![1];
    all += group.total;
  }
  return all === 0 ? null : commonest / all;
}

/** `codes` and `categories` run over the same places. */
export function reportIds(codes: number[][], categories: string[], codebook: number, random: Random): IdReport {
  const sharers = Tally.of(codes, String);
  const shared = [...sharers.values()].filter((count) => count > 1);
  const dealt = shuffled(categories, random);
  return {
    places: codes.length,
    codebook,
    unique: sharers.size,
    collisions: shared.length,
    suffixed: shared.reduce((sum, count) => sum + count, 0),
    levels: Array.from({ length: LEVELS }, (_, level) => {
      const used = new Set(codes.map((code) => code[level])).size;
      const prefixes = codes.map((code) => String(code.slice(0, level + 1)));
      return {
        used,
        usage: used / codebook,
        purity: purityOf(prefixes, categories),
        shuffledPurity: purityOf(prefixes, dealt),
      };
    }),
  };
}
