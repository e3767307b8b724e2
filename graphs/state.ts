import { withLangGraph } from "@langchain/langgraph/zod";
import { z } from "zod";
import {
  type Ballot,
  ballotSchema,
  candidatesSchema,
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
import { withBallots } from "./ballots.ts";

type Notes = Record<string, unknown>;

/** LangGraph throws and catches an error at each read of a channel that is empty, so these start as null. */
export function startingNull<Shape extends Record<string, z.ZodType>>(shape: Shape): Shape {
  for (const field of Object.values(shape)) withLangGraph(field as z.ZodType<null, null>, { default: () => null });
  return shape;
}

export const outputSchema = z.object(startingNull({ prediction: predictionSchema.nullable() }));

/** The slots that hold one agent's decision. Each can be edited while the run is paused. */
export const DECISION_SLOTS = startingNull({
  profile: profileSchema.nullable(),
  intent: intentionSchema.nullable(),
  plan: planSchema.nullable(),
  candidates: candidatesSchema.nullable().describe("The ids of the places that the selector scores."),
  ranking: rankingSchema.nullable(),
  critique: critiqueSchema.nullable(),
});

/** The question and the decisions, as plain JSON. Evidence is gathered from the view and never enters the state. */
export const stateSchema = z.object({
  ...startingNull(queryInputSchema.partial().shape),
  // z.custom has no JSON Schema, and without one Studio shows no form.
  query: (z.unknown() as z.ZodType<Query>).describe("The question with its times settled."),
  ...DECISION_SLOTS,
  // Steps that run side by side can all write to these three.
  ballots: withLangGraph(z.array(ballotSchema), { reducer: { fn: withBallots }, default: (): Ballot[] => [] }),
  notes: withLangGraph(z.record(z.string(), z.unknown()), {
    reducer: { fn: (notes: Notes, added: Notes) => ({ ...notes, ...added }) },
    default: (): Notes => ({}),
  }),
  steps: withLangGraph(z.array(stepSchema), {
    reducer: { fn: (steps: Step[], added: Step[]) => [...steps, ...added] },
    default: (): Step[] => [],
  }),
  round: z.int().describe("How often the topology's loop has come to its end."),
  ...outputSchema.shape,
});

export type State = z.output<typeof stateSchema>;
