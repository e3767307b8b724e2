import type { Lesson } from "../../src/domain/lesson.ts";
import { labelOf } from "../../src/domain/prediction.ts";
import { UNCATEGORISED, type View } from "../../src/domain/view.ts";
import { kindOf } from "../../src/notes/by-lessons.ts";
import type { Outcome } from "../agent.ts";

/** What a note turned out to mean. A hit leaves one too if habit alone made it, since the note's meaning is still news. */
export function noteLesson(
  text: string,
  { prediction, visit }: Outcome,
  earlier: string | undefined,
  view: View,
): Pick<Lesson, "level" | "predicted" | "actual" | "surprise" | "text" | "note"> | undefined {
  const [first] = prediction.places;
  const place = { ...visit, id: visit.place, category: visit.category ?? UNCATEGORISED };
  const { categories, places } = prediction.intention.note!;
  const isHit = first?.id === place.id;
  if (isHit && (categories[0]?.category === place.category || places.some(({ id }) => id === place.id)))
    return undefined;
  const before = earlier === undefined ? undefined : view.place(earlier);
  return {
    level: "note",
    predicted: first?.id ?? place.id,
    actual: place.id,
    surprise: 1 - (prediction.places.find(({ id }) => id === place.id)?.probability ?? 0),
    text: `The note "${text}" led to ${labelOf(place)}.`,
    note: {
      text,
      atMs: visit.atMs,
      missedWith: isHit ? 0 : (first?.probability ?? 0),
      corrects: before !== undefined && kindOf(before) !== kindOf(place),
    },
  };
}
