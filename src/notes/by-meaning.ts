import { LRUCache } from "lru-cache";
import { cosine } from "../../memory/lesson-index.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Weights } from "./reading.ts";

/** Unlike kinds of place, so that a workspace with few categories still shows what "unrelated" is to a model. */
export const REFERENCE_CATEGORIES = [
  "Bank",
  "Zoo",
  "Harbour",
  "Library",
  "Factory",
  "Temple",
  "Stadium",
  "Laundry",
  "Farm",
];

/** A note says what someone does, so a category is compared by its name and by what is done there. */
export const textsFor = (category: string): string[] => [category, `things people do at a ${category}`];

// Closeness is the cosine, rescaled so that the median category has 0 and the note itself 1, since models each have a
// scale of their own. The constants were chosen with all-MiniLM-L6-v2 on New York's validation period.
const RELEVANT = { from: 0.15, to: 0.23 };
const RELATED = { from: 0.04, to: 0.14, gain: 3, gainBeyond: 16 };
const LITERAL = 0.75;
/** A note that is close to Brewery is also about a Bar, so a category takes this share of its closeness from its like. */
const LIKE = { share: 0.75, width: 0.15, softness: 0.06 };

const ramp = (value: number, { from, to }: typeof RELEVANT) => Math.min(1, Math.max(0, (value - from) / (to - from)));
const medianOf = (values: number[]) => Float64Array.from(values).sort()[values.length >> 1]!;

/** For each category, how much each other is like it. The shares add up to 1. */
function likenessOf(vectors: number[][]): number[][] {
  const cosines = vectors.map((one) => vectors.map((other) => cosine(one, other)));
  const width = LIKE.width * (1 - medianOf(cosines.flat())) || 1;
  return cosines.map((row) => {
    const weights = row.map((value) => Math.exp((value - 1) / width));
    const total = weights.reduce((sum, weight) => sum + weight);
    return weights.map((weight) => weight / total);
  });
}

/** By the last vector, which stands for the model, and then by the list of categories. */
const likenesses = new WeakMap<number[], LRUCache<string, number[][]>>();

export interface Meaning {
  weights: Weights<string>;
  /** From 0, for a note that seems to be about no kind of place, to 1. */
  relevance: number;
  /** Whether it all but names a category. */
  isLiteral: boolean;
  /** Puts a cosine on the same scale. */
  closenessOf(cosine: number): number;
}

/** `vectors` are those of the categories, followed by those of the reference categories. */
export function categoriesByMeaning(note: number[], categories: string[], vectors: number[][]): Meaning {
  const cosines = vectors.map((vector) => cosine(note, vector));
  const median = medianOf(cosines);
  const closenessOf = (value: number) => (value - median) / (1 - median) || 0;
  const own = cosines.map(closenessOf);
  const known = getOrCreate(likenesses, vectors.at(-1)!, () => new LRUCache<string, number[][]>({ max: 16 }));
  const likeness = getOrCreate(known, categories.join("\n"), () => likenessOf(vectors))!;
  const powers = own.map((closeness) => Math.exp(closeness / LIKE.softness));
  const softMaxima = likeness.map(
    (shares) => LIKE.softness * Math.log(shares.reduce((sum, share, at) => sum + share * powers[at]!, 0)),
  );
  const usual = medianOf(softMaxima);
  const relevance = ramp(Math.max(...own), RELEVANT);
  const weights: Weights<string> = new Map();
  for (const [at, category] of categories.entries()) {
    const closeness = (1 - LIKE.share) * own[at]! + LIKE.share * (softMaxima[at]! - usual);
    const gain = RELATED.gain * ramp(closeness, RELATED) + RELATED.gainBeyond * Math.max(0, closeness - RELATED.to);
    if (relevance * gain > 0) weights.set(category, Math.exp(relevance * gain));
  }
  return { weights, relevance, isLiteral: Math.max(...own.slice(0, categories.length)) >= LITERAL, closenessOf };
}
