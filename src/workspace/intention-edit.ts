import { z } from "zod";
import { type Intention, intentionSchema, leftOver } from "../domain/decisions.ts";

/** A person's change to an inferred intention. What it leaves out stays as it was. */
export const intentionEditSchema = z
  .strictObject(intentionSchema.omit({ rationale: true, note: true, fromHistory: true }).shape)
  .partial()
  .refine(({ categories = [] }) => leftOver([...categories, { probability: -1e-6 }]) > 0, {
    path: ["categories"],
    error: "the probabilities add up to more than 1",
  })
  .refine(({ categories = [] }) => new Set(categories.map(({ category }) => category)).size === categories.length, {
    path: ["categories"],
    error: "a category is listed twice",
  });
export type IntentionEdit = z.infer<typeof intentionEditSchema>;

export const EDITED = "Set by a person.";
const OVERRULED = { summary: "An edit overruled the note.", categories: [], places: [], lessons: [], certainty: 0 };

export function applyEdit(intention: Intention, edit: IntentionEdit): Intention {
  const categories = (edit.categories ?? intention.categories).toSorted((a, b) => b.probability - a.probability);
  // The person's own categories take the place of what their note was read to mean.
  const note = intention.note && edit.categories ? { ...intention.note, ...OVERRULED } : intention.note;
  return {
    ...intention,
    ...(note && { note }),
    summary: edit.summary ?? `Edited: most likely ${categories[0]?.category ?? "nothing in particular"}.`,
    categories,
    newPlaceProbability: edit.newPlaceProbability ?? intention.newPlaceProbability,
    rationale: [EDITED],
  };
}
