import { LRUCache } from "lru-cache";
import { best } from "../collections/sorted.ts";
import { sum } from "../collections/sum.ts";
import { getOrCreate, Tally } from "../collections/tally.ts";
import type { Place } from "../domain/view.ts";
import { CALLS_FOR, type Weights } from "./reading.ts";
import { nameWordsOf, type Vocabulary } from "./vocabulary.ts";
import { wordsOf } from "./words.ts";

/** The logarithms of the weights for a category that is named in full, and of the most for a place. */
const FULL_CATEGORY = 5;
const FULL_NAME = 9;
/** The most for part of a category's name, in a note that is mostly about other things. */
const IN_PASSING = CALLS_FOR / 2;
/** A match must hold this much of what sets a name apart. */
const LEAST_SHARE = 0.6;
/** A word in more names than this finds none of them by itself. */
const COMMON = 300;
const MAX_NAMED = 24;

/** "Gym / Fitness Center" goes by either of its names. */
const alternatives = new LRUCache<string, string[][]>({
  max: 10_000,
  memoMethod: (category) => category.split(/[/(),]/).map(wordsOf),
});

const sumOf = (words: string[], weightOf: (word: string) => number) => sum(words.map(weightOf));

/** The categories that share words with a note. A word counts less the more categories have it, as "shop" does. */
export function categoriesByWords(words: string[], { categories }: Vocabulary): Weights<string> {
  const shares = (category: string) =>
    alternatives.memo(category).some((name) => name.some((word) => words.includes(word)));
  const matched = categories.filter(shares);
  const counts = Tally.of(matched.length > 0 ? categories.flatMap((one) => alternatives.memo(one).flat()) : [], String);
  const rarity = (word: string) => 1 / counts.count(word);
  function weightOf(name: string[]): number {
    const said = name.filter((word) => words.includes(word));
    const share = sumOf(said, rarity) / sumOf(name, rarity) || 0;
    if (share < LEAST_SHARE / 2) return 1;
    // Part of a name is easily said by chance: "drinks with the team" is not about a Food & Drink Shop.
    const ofNote = said.length / words.length;
    const strength = Math.min(1, share / LEAST_SHARE) * Math.sqrt(share) * (said[0] === name[0] ? 1 : ofNote);
    return Math.min(Math.exp(FULL_CATEGORY * strength), share < 1 && ofNote < 0.5 ? IN_PASSING : Infinity);
  }
  const weights = matched.map((one) => [one, Math.max(...alternatives.memo(one).map(weightOf))] as const);
  return new Map(weights.filter(([, weight]) => weight > 1));
}

/** The places whose names a note holds. The rarer the words, and the more of the note they are, the surer. */
export function placesByWords(note: string, vocabulary: Vocabulary): Weights<Place> {
  const words = wordsOf(note);
  const capitalised = wordsOf(note.match(/(?<![\p{L}\p{N}])[\p{Lu}\p{Lo}]\S*/gu)?.join(" ") ?? "");
  const named = new Map<string, Place[]>();
  const placesNamed = (word: string) => getOrCreate(named, word, vocabulary.placesNamed);
  const rarity = (word: string) => Math.log(1 + vocabulary.placeCount / placesNamed(word).length);
  const found = new Set(words.map(placesNamed).flatMap((places) => (places.length > COMMON ? [] : places)));
  const scores = [...found].flatMap((place): [Place, number][] => {
    const name = nameWordsOf(place);
    // "Gym" in "Alder Gym" says what kind of place it is, and not which.
    const kind = alternatives.memo(place.category).flat();
    const own = name.filter((word) => !kind.includes(word));
    const said = name.filter((word) => words.includes(word));
    const ownSaid = own.filter((word) => said.includes(word));
    const share = sumOf(ownSaid, rarity) / sumOf(own, rarity) || 0;
    // Among thousands of places nearly any word is some place's name, so one word must look like a name or be theirs.
    const isName = (word: string) => capitalised.includes(word) || words.length === 1;
    const isWhole = share >= LEAST_SHARE && (said.length > 1 || vocabulary.isOwn(place) || ownSaid.some(isName));
    // A capital says nothing of a sentence's first word.
    const isShortened =
      ownSaid[0] !== undefined &&
      ownSaid[0] === own[0] &&
      isName(own[0]) &&
      (own[0] !== words[0] || words.length === 1);
    if (!isWhole && !isShortened) return [];
    return [[place, Math.sqrt((share * said.length) / words.length) * Math.min(FULL_NAME, 4 + sumOf(said, rarity))]];
  });
  const top = best(scores, MAX_NAMED, ([, score]) => score);
  return new Map(top.flatMap(([place, score]) => (score < 0.8 * top[0]![1] ? [] : [[place, Math.exp(score)]])));
}
