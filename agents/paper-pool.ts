import type { Scene } from "../src/domain/scene.ts";
import type { Place } from "../src/domain/view.ts";
import { evidenceOf } from "../src/ranker/evidence/query-evidence.ts";
import { visitedBy } from "../src/ranker/pool.ts";

/** The `candidates` from a paper's rule. It finds none for a user with no history, and the slot is then left as it is. */
export function paperPool(scene: Scene, find: (admits: (place: Place) => boolean) => Place[]) {
  const isVisited = scene.query.onlyNew ? visitedBy(evidenceOf(scene)) : () => false;
  const pool = find((place) => !isVisited(place));
  return pool.length > 0 ? { candidates: pool.map(({ id }) => id) } : {};
}
