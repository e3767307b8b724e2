import { z } from "zod";
import { engineSchema } from "../domain/decisions.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { Transcript } from "../domain/transcript.ts";
import { ACTIVITIES } from "./cases.ts";

/** A lesson as a log holds it: the vector is float32 in base64. */
export type LoggedLesson = Omit<Lesson, "vector" | "knownAtMs"> & { vector: string };

/** One scored case. A summary needs nothing else, and a run resumes from these alone. */
export const caseLineSchema = z.object({
  type: z.literal("case"),
  index: z.int(),
  user: z.string(),
  at: z.string(),
  offsetMin: z.number().optional().describe("The user's clock, in minutes east of UTC."),
  previous: z.string().nullish().describe("The place of the user's last visit."),
  actual: z.string(),
  category: z.string().optional().describe("Of the actual place."),
  note: z.string().optional().describe("What the user said with the question."),
  rank: z.int().nullable().describe("Of the actual place among `places`, from 1."),
  places: z.array(z.object({ id: z.string(), probability: z.number() })),
  labels: z.object({ previous: z.string().nullable(), actual: z.string(), places: z.array(z.string()) }),
  revisit: z.boolean(),
  activity: z.enum(ACTIVITIES),
  sparse: z.boolean(),
  categoryHit: z.boolean().nullable().describe("Whether the first place has the actual place's category, if known."),
  errorKm: z.number().nullable().describe("From the first place to the actual one."),
  inPool: z.boolean().nullable().describe("Null if the selector did not list its pool."),
  poolSize: z.int(),
  steps: z.int().optional().describe("How many turns the agents took."),
  attempts: z.int().describe("The most times that any step ran."),
  engine: engineSchema.describe("Local, unless a chat model answered some step."),
  asked: z.boolean().describe("Whether a chat or embedding model was asked."),
  fallbacks: z.array(z.string()).describe("Why agents fell back to the local engine."),
  mended: z.array(z.string()).describe("What had to be put right in a model's replies."),
  notices: z.array(z.string()),
  error: z.string().nullable().describe("Why there was no prediction, or nothing was learned from it."),
  tokens: z.int().describe("What its questions took when first answered, so a cached profile counts in each case."),
  spent: z
    .array(z.object({ model: z.string(), inputTokens: z.int(), outputTokens: z.int() }))
    .optional()
    .describe("Those tokens by model, for their price."),
  elapsedMs: z.number().nullable().describe("Null where another run answered first, and left its work to this one."),
  transcript: z.custom<Transcript>(Array.isArray).optional(),
  learned: z.array(z.custom<LoggedLesson>()),
});
export type CaseLine = z.infer<typeof caseLineSchema>;

export function logged({ vector, knownAtMs: _, ...lesson }: Lesson): LoggedLesson {
  return { ...lesson, vector: Buffer.from(Float32Array.from(vector).buffer).toString("base64") };
}

export function lessonOf({ vector, ...lesson }: LoggedLesson, knownAtMs: number): Lesson {
  const bytes = Uint8Array.from(Buffer.from(vector, "base64"));
  return { ...lesson, knownAtMs, vector: [...new Float32Array(bytes.buffer)] };
}
