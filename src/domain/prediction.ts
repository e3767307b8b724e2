import { z } from "zod";
import { intentionSchema, planSchema, recalledLessonSchema, stepSchema } from "./decisions.ts";
import { UNCATEGORISED } from "./view.ts";

export const predictedPlaceSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  category: z.string().nullable(),
  lat: z.number().nullable(),
  lon: z.number().nullable(),
  probability: z.number(),
  reasons: z.array(z.string()),
});
export type PredictedPlace = z.infer<typeof predictedPlaceSchema>;

export const predictionSchema = z.object({
  id: z.string().describe("Also the id of the checkpoint thread."),
  user: z.string(),
  at: z.string().nullable().describe("The time asked about, in UTC; null for the next visit whenever it comes."),
  offsetMin: z.number().describe("The user's clock, in minutes east of UTC."),
  topology: z.string(),
  onlyNew: z.boolean().describe("Whether the probabilities assume a place that the user has not been to."),
  historyLength: z.int().describe("How many earlier visits the user had."),
  intention: intentionSchema.omit({ fromHistory: true }),
  plan: planSchema.shape.categories,
  places: z.array(predictedPlaceSchema),
  elsewhereProbability: z.number().describe("The chance that it is none of the listed places."),
  lessons: z.array(recalledLessonSchema).describe("The lessons that moved the plan and the ranking."),
  steps: z.array(stepSchema),
  edited: z
    .boolean()
    .optional()
    .describe("A person changed the run on its way. It can be scored, but teaches nothing."),
  notices: z.array(z.string()).describe("What the reader should know about how this was answered."),
});
export type Prediction = z.infer<typeof predictionSchema>;

/** What to call a place in a sentence. */
export function labelOf({ id, name, category }: { id: string; name: string | null; category: string | null }): string {
  return name ?? (category === null || category === UNCATEGORISED ? id : `${category} ${id}`);
}
