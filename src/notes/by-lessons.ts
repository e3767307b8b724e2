import type { RecalledLesson } from "../domain/decisions.ts";
import { type Place, UNCATEGORISED, type View } from "../domain/view.ts";

/** How many of a user's note lessons are read, the most similar first. */
export const NOTE_LESSONS_READ = 32;
/** How many lessons of one note are weighed, the latest first. */
const WEIGHED = 4;
/** From this closeness on, two notes say the same. */
const SAME_NOTE = 0.66;
/** A miss against a prediction this sure is put down to the note, whatever its words. */
const SURE = 0.65;

export interface Remembered {
  /** The lessons of notes like this one, the latest first. */
  lessons: RecalledLesson[];
  /** Where the latest led, if it can be believed. */
  place: Place | undefined;
  /** How many in a row led to that very place, or 0 if the note has also led to others of its kind. */
  timesThere: number;
}

/** What two places must share for a note to have meant the same. */
export const kindOf = ({ id, category }: Pick<Place, "id" | "category">): string =>
  category === UNCATEGORISED ? id : category;

/**
 * What a note has meant before. The latest meaning counts, so one miss teaches and another corrects. But many notes
 * say nothing of a place, so more is asked where a model finds none in this one, or the user's notes keep changing.
 */
export function meaningFromLessons(
  recalled: RecalledLesson[],
  view: View,
  { closenessOf = (cosine: number) => cosine, relevance = 1 } = {},
): Remembered {
  const lessons = recalled
    .filter(({ similarity, actual }) => closenessOf(similarity) >= SAME_NOTE && view.place(actual))
    .sort((one, other) => other.note!.atMs - one.note!.atMs)
    .slice(0, WEIGHED);
  const places = lessons.map(({ actual }) => view.place(actual)!);
  const [place] = places;
  if (!place) return { lessons, place, timesThere: 0 };
  const alike = places.filter((other) => kindOf(other) === kindOf(place));
  const agreeing = alike.length === places.length ? alike.length : 0;
  const corrections = recalled.filter(({ note }) => note!.corrects).length;
  const isErratic = corrections >= 2 && corrections > recalled.length / 4;
  const isPlausible = relevance >= 0.5 || agreeing >= 2 || (agreeing === 1 && lessons[0]!.note!.missedWith >= SURE);
  const timesThere = alike.every((other) => other === place) ? alike.length : 0;
  return { lessons, place: agreeing >= 3 || (isPlausible && !isErratic) ? place : undefined, timesThere };
}
