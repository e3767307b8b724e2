import { z } from "zod";
import { DEFAULT_SEED } from "../collections/random.ts";

/** Codes in an id, before any suffix (GNPR-SID section 5.2). */
export const LEVELS = 3;
/** How many visits the generator and the prompt read (section 5.2). */
export const WINDOW = 50;

const weight = z.number().min(0).max(1);

/** How ids and generator are trained. The weights are those of eq. 14, and a weight of 0 is its ablation. */
export const sidOptionsSchema = z.strictObject({
  codebook: z.int().min(2).max(256).optional().describe("Codes a level. By default 32, or 64 above 6,000 places."),
  reconstruction: weight.default(1),
  quantisation: weight.default(1),
  diversity: weight.default(0.25),
  ids: z.enum(["semantic", "random"]).default("semantic").describe("Random ids are the without-SID ablation."),
  idEpochs: z.int().min(1).max(10_000).default(20),
  generator: z.boolean().default(true).describe("A fine-tuned chat model needs only the ids."),
  time: z.boolean().default(true).describe("False is the without-time ablation."),
  crop: z.boolean().default(true).describe("Learn from segments of each history, and not from its end alone."),
  blanks: weight.default(0.2).describe("The share of examples that ask for a visit inside the segment."),
  epochs: z.int().min(1).max(1_000).default(3),
  seed: z.int().default(DEFAULT_SEED),
});
export type SidOptions = z.output<typeof sidOptionsSchema>;
export type SidOptionsInput = z.input<typeof sidOptionsSchema>;

/** What a topology says about semantic ids. */
export const sidUseSchema = z.strictObject({
  train: sidOptionsSchema.prefault({}).describe("How `eval` trains them. `sid train` takes its own flags."),
  history: z.int().min(1).max(WINDOW).default(WINDOW).describe("Visits in a fine-tuned model's prompt."),
  neighbours: z.boolean().default(false).describe("Lets the location selector use shared id prefixes."),
});

/** The agent that runs the generator. */
export const SID_SELECTOR = "sid-selector";
