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
const UNRELATED = 0.1;
const RELATED = 0.15;
const CLEARLY_RELATED = 0.23;
const LITERAL = 0.55;
const RELATED_GAIN = 3;
const GAIN_BEYOND = 18;

const ramp = (value: number, from: number, to: number) => Math.min(1, Math.max(0, (value - from) / (to - from)));

export interface Meaning {
  weights: Weights<string>;
  /** From 0, for a note that seems to be about no kind of place, to 1. */
  relevance: number;
  /** Whether it all but names a category. */
  isLiteral: boolean;
  /** Puts a cosine on the same scale. */
  closenessOf(cosine: number): number;
}

/** `cosines` holds the note's with each category, and `reference` those with the reference categories. */
export function categoriesByMeaning(cosines: Map<string, number>, reference: number[]): Meaning {
  const all = [...cosines.values(), ...reference].sort((one, other) => one - other);
  const median = all[all.length >> 1]!;
  const closenessOf = (cosine: number) => (cosine - median) / (1 - median) || 0;
  const relevance = ramp(closenessOf(all.at(-1)!), RELATED, CLEARLY_RELATED);
  const weights: Weights<string> = new Map();
  for (const [category, cosine] of cosines) {
    const closeness = closenessOf(cosine);
    const gain = RELATED_GAIN * ramp(closeness, UNRELATED, RELATED) + GAIN_BEYOND * Math.max(0, closeness - RELATED);
    if (relevance * gain > 0) weights.set(category, Math.exp(relevance * gain));
  }
  return { weights, relevance, isLiteral: closenessOf(Math.max(...cosines.values())) >= LITERAL, closenessOf };
}
