import { z } from "zod";

const probability = z.number().min(0).max(1);

export const engineSchema = z.enum(["local", "llm", "hybrid"]);
export type Engine = z.infer<typeof engineSchema>;

const categoriesSchema = z.array(z.object({ category: z.string(), probability })).describe("Most likely first.");
export type Categories = z.infer<typeof categoriesSchema>;

export const recalledLessonSchema = z.object({
  level: z.enum(["activity", "location"]),
  predicted: z.string(),
  actual: z.string(),
  surprise: probability,
  similarity: z.number().describe("Cosine similarity of that situation to this one (ZHMF eq. 4)."),
  text: z.string(),
});
export type RecalledLesson = z.infer<typeof recalledLessonSchema>;

export const profileSchema = z.object({
  summary: z.string(),
  visits: z.int().describe("How many of the user's visits the profile rests on."),
  hours: z.array(z.int()).describe("The busiest local hours."),
  places: z.array(z.string()).describe("The most visited places."),
  categories: z.array(z.string()).describe("The most visited categories."),
  area: z.array(z.string()).describe("The most visited geohash cells."),
  peers: z.array(z.number()).describe("The similarity of each of the most similar users, who stay anonymous."),
  peerVisits: z
    .array(z.object({ place: z.string(), category: z.string(), count: z.int() }))
    .describe("Where those users have been at this time of day."),
});
export type Profile = z.infer<typeof profileSchema>;

export const intentionSchema = z.object({
  summary: z.string(),
  categories: categoriesSchema,
  newPlaceProbability: probability.describe("The chance of a place that the user has not been to."),
  rationale: z.array(z.string()),
});
export type Intention = z.infer<typeof intentionSchema>;

export const planSchema = z.object({ categories: categoriesSchema, lessons: z.array(recalledLessonSchema) });
export type Plan = z.infer<typeof planSchema>;

const rankedPlaceSchema = z.object({ id: z.string(), probability, reasons: z.array(z.string()) });
export type RankedPlace = z.infer<typeof rankedPlaceSchema>;

export const rankingSchema = z.object({
  places: z.array(rankedPlaceSchema),
  poolSize: z.int().describe("How many places were weighed."),
  pool: z
    .array(z.string())
    .optional()
    .describe("The ids of the places weighed. Evaluation reads it; it never enters the state."),
  outsidePool: probability.describe("The chance that it is none of those."),
  unmet: z.array(z.string()).describe("Likely categories of which the pool held no place."),
  lessons: z.array(recalledLessonSchema),
});
export type Ranking = z.infer<typeof rankingSchema>;

export const critiqueSchema = z.object({
  verdict: z.enum(["accept", "retry"]),
  reason: z.string(),
  attempts: z.int(),
  widePool: z.boolean().describe("Asks the selector to weigh twice as many places."),
  focus: z.string().nullable().describe("Asks the selector to look for places of this category."),
  best: rankingSchema.nullable().describe("The best attempt so far, while another is made."),
});
export type Critique = z.infer<typeof critiqueSchema>;

export const stepSchema = z.object({
  agent: z.string(),
  engine: engineSchema.describe("The engine that really answered."),
  fallback: z.string().nullable().describe("Why the engine that was asked did not answer."),
  model: z.string().optional().describe("The chat model that answered."),
  tokens: z.int().optional().describe("What its questions took when they were first answered, cached or not."),
  repairs: z.int().optional().describe("How often its reply had to be sent back."),
  mended: z.array(z.string()).optional().describe("What was put right here, such as invented or repeated ids."),
  picks: z.array(z.string()).optional().describe("The places that the model chose, before the hybrid blend."),
  notice: z.string().optional().describe("What the reader of the prediction should know about this step."),
});
export type Step = z.infer<typeof stepSchema>;

/** A ranking from a selector that weighed just these places and recalled no lessons. */
export function rankingOf(places: RankedPlace[]): Ranking {
  return { places, poolSize: places.length, outsidePool: leftOver(places), unmet: [], lessons: [] };
}

/** The probability that a list leaves to everything else. */
export function leftOver(listed: readonly { probability: number }[]): number {
  return Math.max(0, 1 - listed.reduce((sum, item) => sum + item.probability, 0));
}
