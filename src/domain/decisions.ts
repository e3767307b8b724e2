import { z } from "zod";

const probability = z.number().min(0).max(1);

export const engineSchema = z.enum(["local", "llm", "hybrid"]);
export type Engine = z.infer<typeof engineSchema>;

const categoriesSchema = z.array(z.object({ category: z.string(), probability })).describe("Most likely first.");
export type Categories = z.infer<typeof categoriesSchema>;

export const recalledLessonSchema = z.object({
  id: z.string().optional().describe("Of a lesson that is the user's own."),
  level: z.enum(["activity", "location", "note"]),
  predicted: z.string(),
  actual: z.string(),
  surprise: probability,
  similarity: z.number().describe("Cosine similarity of that situation to this one (ZHMF eq. 4)."),
  text: z.string(),
  note: z
    .object({
      text: z.string(),
      atMs: z.number().describe("The time of the visit that it led to."),
      missedWith: probability.describe("How sure the prediction was that missed, or 0 after a hit."),
      corrects: z.boolean().describe("Whether such a note had led to another kind of place before."),
    })
    .optional()
    .describe("The note that a note lesson explains."),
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
  peerPlaces: z
    .array(z.object({ place: z.string(), weight: z.number().min(0) }))
    .optional()
    .describe("Places that the user does not frequent and similar users do, the strongest first."),
});
export type Profile = z.infer<typeof profileSchema>;

const expectationSchema = z.object({
  categories: categoriesSchema,
  newPlaceProbability: probability.describe("The chance of a place that the user has not been to."),
});
export type Expectation = z.infer<typeof expectationSchema>;

const weight = z.number().positive();

export const noteReadingSchema = z.object({
  summary: z.string().describe("How the note was understood, or that it was not."),
  categories: z
    .array(z.object({ category: z.string(), weight }))
    .describe("By how much it has multiplied the chance of each, the most first."),
  places: z
    .array(z.object({ id: z.string(), weight, reason: z.string() }))
    .describe("By how much it multiplies the chance of each, beyond its category's."),
  certainty: probability.describe("The chance that it is right, where it asks for something outright; else 0."),
  withinKm: z.number().positive().nullable().describe("How near the last place it asks to stay."),
  lessons: z.array(recalledLessonSchema).describe("The lesson by which it was understood."),
});
export type NoteReading = z.infer<typeof noteReadingSchema>;

export const intentionSchema = z.object({
  summary: z.string(),
  ...expectationSchema.shape,
  rationale: z.array(z.string()),
  note: noteReadingSchema.optional(),
  fromHistory: expectationSchema
    .optional()
    .describe("What the category network made of the history alone. Leave it as it is when you edit the rest."),
});
export type Intention = z.infer<typeof intentionSchema>;

export const planSchema = z.object({
  categories: categoriesSchema,
  lessons: z.array(recalledLessonSchema),
  search: z
    .object({ found: z.int(), critiques: z.int() })
    .optional()
    .describe("How many candidates the planner found, and how many critiques it had heard by then."),
});
export type Plan = z.infer<typeof planSchema>;

export const MAX_CANDIDATES = 1000;
export const candidatesSchema = z.array(z.string()).max(MAX_CANDIDATES);

const rankedPlaceSchema = z.object({ id: z.string(), probability, reasons: z.array(z.string()) });
export type RankedPlace = z.infer<typeof rankedPlaceSchema>;

export const rankingSchema = z.object({
  places: z.array(rankedPlaceSchema),
  poolSize: z.int().describe("How many places were weighed."),
  pool: z.array(z.string()).optional().describe("The ids of the places weighed, unless those are the `candidates`."),
  outsidePool: probability.describe("The chance that it is none of those."),
  unmet: z.array(z.string()).describe("Likely categories of which the pool held no place."),
  lessons: z.array(recalledLessonSchema),
  blendedWith: z
    .array(z.string())
    .optional()
    .describe("The opinions that it holds already, each by model and evidence."),
  by: z.string().optional().describe("The step that made it. The graph fills this in."),
});
export type Ranking = z.infer<typeof rankingSchema>;

export const ballotSchema = z.object({
  voter: z.string().describe("The id of the step that ranked."),
  sample: z.int().optional(),
  places: rankingSchema.shape.places,
  countedBy: z.string().optional().describe("The step that has counted it."),
});
export type Ballot = z.infer<typeof ballotSchema>;

export const critiqueSchema = z.object({
  verdict: z.enum(["accept", "retry"]),
  reason: z.string(),
  attempts: z.int(),
  widePool: z.boolean().describe("Asks for twice as many candidates."),
  focus: z.string().nullable().describe("Asks for candidates of this category."),
  best: rankingSchema.nullable().describe("The best attempt so far, while another is made."),
});
export type Critique = z.infer<typeof critiqueSchema>;

const stepNameSchema = z.object({
  id: z.string().describe("The name of its node."),
  agent: z.string(),
  path: z.array(z.string()).optional().describe("The ids of the nested topologies around it, the outermost first."),
  sample: z.int().optional().describe("Which of the step's samples it is, from 0."),
});
export type StepName = z.infer<typeof stepNameSchema>;

export const stepSchema = z.object({
  ...stepNameSchema.shape,
  engine: engineSchema.describe("The engine that really answered."),
  fallback: z.string().nullable().describe("Why the engine that was asked did not answer."),
  model: z.string().optional().describe("The chat model that answered."),
  tokens: z.int().optional().describe("What its questions took when they were first answered, cached or not."),
  spent: z
    .array(z.object({ model: z.string(), inputTokens: z.int(), outputTokens: z.int() }))
    .optional()
    .describe("The same for each question, by model and direction."),
  repairs: z.int().optional().describe("How often its reply had to be sent back."),
  mended: z.array(z.string()).optional().describe("What was put right here, such as invented or repeated ids."),
  picks: z
    .array(rankedPlaceSchema.omit({ reasons: true }))
    .optional()
    .describe("The model's own probabilities, before the blend."),
  learnsWith: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("For an agent that learns from the outcome, its settings where they are not the defaults."),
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
