import type { NoteReading } from "../domain/decisions.ts";
import { chordKm } from "../domain/geo.ts";
import type { Place } from "../domain/view.ts";

/** By how much a note multiplies the chance of some categories, or of some places. */
export type Weights<Key> = Map<Key, number>;

/** From this weight on, a note is said to call for something. */
export const CALLS_FOR = 50;

/** The categories that a note calls for, the strongest first. Those far behind the first are not what it means. */
export function calledCategories({ categories }: NoteReading): string[] {
  const least = Math.max(CALLS_FOR, (categories[0]?.weight ?? 0) / 10);
  return categories.filter(({ weight }) => weight >= least).map(({ category }) => category);
}

/** Whether a place is one that the note asks for, by itself or by its category. */
export function fitsNote(note: NoteReading, { id, category }: Place): boolean {
  const weight = note.places.find((place) => place.id === id)?.weight ?? 1;
  return weight > 1 || (weight === 1 && calledCategories(note).includes(category));
}

/** What a note adds to a place's score beyond its category, which reaches the score through the plan. */
export function noteAdjustment({ places, withinKm }: NoteReading, from: Place | undefined): (place: Place) => number {
  const weights = new Map(places.map(({ id, weight }) => [id, weight]));
  return (place) => {
    const beyond = withinKm && from ? chordKm(from, place) / withinKm : 0;
    return Math.log(weights.get(place.id) ?? 1) - (Math.log1p(beyond ** 4) || 0);
  };
}

/** How the note bears on a place, as one of its reasons. */
export function noteReason(note: NoteReading, place: Place): string | undefined {
  const own = note.places.find(({ id }) => id === place.id)?.reason;
  return own ?? (fitsNote(note, place) ? `the note calls for ${place.category}` : undefined);
}

/** What to say of a leader that the note does not ask for. */
export function unheededReason({ categories, places, withinKm }: NoteReading): string {
  const isUnderstood = categories.length + places.length > 0 || withinKm !== null;
  return isUnderstood ? "likeliest with the note weighed in" : "by habit, as the note was not understood";
}

/**
 * Gives what a note asks for outright its `certainty`, and of the rest what it had by habit. A weight cannot do this,
 * since a network is too sure of a routine. `noted` says how each part is shared out.
 */
export function heeded(noted: number[], byHabit: number[], fits: (at: number) => boolean, certainty: number): number[] {
  const sumOf = (probabilities: number[], isIn: boolean) =>
    probabilities.reduce((sum, probability, at) => sum + (fits(at) === isIn ? probability : 0), 0);
  const held = sumOf(noted, true);
  if (certainty === 0 || held === 0) return noted;
  const share = certainty + (1 - certainty) * sumOf(byHabit, true);
  const rest = Math.max(sumOf(noted, false), 1 - held) || 1;
  return noted.map((probability, at) => probability * (fits(at) ? share / held : (1 - share) / rest));
}
