import { withLangGraph } from "@langchain/langgraph/zod";
import { z } from "zod";
import {
  critiqueSchema,
  intentionSchema,
  planSchema,
  profileSchema,
  rankingSchema,
  type Step,
  stepSchema,
} from "../src/domain/decisions.ts";
import { predictionSchema } from "../src/domain/prediction.ts";
import { type Query, queryInputSchema } from "../src/domain/query.ts";

type Notes = Record<string, unknown>;

export const outputSchema = z.object({ prediction: predictionSchema.nullable() });

/** The question and the decisions, as plain JSON. Evidence is gathered from the view and never enters the state. */
export const stateSchema = z.object({
  ...queryInputSchema.partial().shape,
  // z.custom has no JSON Schema, and without one Studio shows no form.
  query: (z.unknown() as z.ZodType<Query>).describe("The question with its times settled."),
  profile: profileSchema.nullable(),
  intent: intentionSchema.nullable().describe("Edit this while the run is paused to steer the rest."),
  plan: planSchema.nullable(),
  ranking: rankingSchema.nullable(),
  critique: critiqueSchema.nullable(),
  notes: withLangGraph(z.record(z.string(), z.unknown()), {
    reducer: { fn: (notes: Notes, added: Notes) => ({ ...notes, ...added }) },
    default: (): Notes => ({}),
  }),
  steps: withLangGraph(z.array(stepSchema), {
    reducer: { fn: (steps: Step[], added: Step[]) => [...steps, ...added] },
    default: (): Step[] => [],
  }),
  ...outputSchema.shape,
});

export type State = z.output<typeof stateSchema>;
