import { z } from "zod";
import { timeSchema } from "./time.ts";
import { idSchema, inlineVisitSchema, noteSchema, type Visit } from "./visit.ts";

export const MAX_TOP = 100;
export const MAX_RECENT = 5000;

/** A question as people ask it: in the library, a batch file, Studio or an HTTP body. */
export const queryInputSchema = z.strictObject({
  user: idSchema.describe("Whose next visit to predict."),
  at: timeSchema
    .nullish()
    .describe("The time asked about, in ISO 8601; local time without an offset. Empty means whenever it comes."),
  recent: z
    .array(inlineVisitSchema)
    .max(MAX_RECENT)
    .nullish()
    .describe("Visits by this user that the workspace does not hold. They count for this question and are not stored."),
  top: z.int().min(1).max(MAX_TOP).nullish().describe("How many places to return; 10 if empty."),
  new: z.boolean().nullish().describe("Rank only places that the user has never been to."),
  asOf: timeSchema.nullish().describe("Use only what the workspace knew before this time, if that is before `at`."),
  note: noteSchema.nullish().describe("What the user says of this visit, such as a plan or a calendar entry."),
});
export type QueryInput = z.input<typeof queryInputSchema>;

/** With the check that spans two fields, which LangGraph does not allow in a graph's input. */
export const checkedQuerySchema = queryInputSchema.refine(
  ({ user, recent }) => (recent ?? []).every((visit) => (visit.user ?? user) === user),
  { path: ["recent"], error: "it holds a visit by another user" },
);

/** A question with its times settled. It is plain JSON, so a resumed run asks exactly the same. */
export interface Query {
  user: string;
  /** Null asks for the next visit, whenever it comes. */
  atMs: number | null;
  offsetMin: number;
  /** Nothing from this instant on is visible. */
  cutoffMs: number;
  recent: Visit[];
  top: number;
  onlyNew: boolean;
  note?: string;
}
