import { best } from "../collections/sorted.ts";
import type { NoteReading } from "../domain/decisions.ts";
import type { Scene } from "../domain/scene.ts";
import type { Place } from "../domain/view.ts";
import { evidenceOf } from "../ranker/evidence/query-evidence.ts";
import { bump } from "../ranker/evidence/query-time.ts";
import { closenessTo } from "../ranker/evidence/weighted.ts";
import { calledCategories } from "./reading.ts";
import { vocabularyOf } from "./vocabulary.ts";

const CATEGORIES = 3;
const OWN = 6;
const UNVISITED = 4;

/** The places that a note names, and of the kinds that it calls for the user's own and the likeliest unvisited ones. */
export function candidatesFor(note: NoteReading, scene: Scene, wide: boolean): Place[] {
  const { view } = scene;
  const { now, habits, anchors } = evidenceOf(scene);
  const named = note.places.flatMap(({ id, weight }) => (weight > 1 && view.place(id)) || []);
  const kinds = calledCategories(note).slice(0, CATEGORIES);
  if (kinds.length === 0) return named;
  const vocabulary = vocabularyOf(scene);
  const around = now.last ? [{ place: now.last.place, weight: 0.1 + 2 * bump(now.gapHours, 1.5) }, ...anchors] : [];
  const fetched = kinds.flatMap((category, rank) => {
    const share = (wide ? 3 : 1) * (rank === 0 ? 2 : 1 / rank);
    const own = best(
      habits.categories.get(category)?.places ?? [],
      Math.ceil(share * OWN),
      (place) => habits.places.get(place)!.latest.atMs,
    );
    const others = vocabulary.placesIn(category).filter((place) => !habits.places.has(place));
    const count = Math.ceil(share * UNVISITED);
    const near = best(others, 3 * count, (place) => closenessTo(around, place));
    return [
      ...own,
      ...best(near, count, (place) => view.visitsTo(place).length * (closenessTo(around, place) + 0.002)),
    ];
  });
  return [...named, ...fetched];
}
