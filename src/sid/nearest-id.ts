import { best } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import type { Stop } from "../domain/view.ts";
import type { Entry, Ids } from "./id-trie.ts";
import { LEVELS } from "./options.ts";
import { type SemanticId, sharedLevels } from "./semantic-id.ts";

/**
 * The place with this id or, if the id is invented, one of those with the longest prefix in common: the one that
 * `window` holds most often, then the most visited. Undefined if no real id even starts alike.
 */
export function nearestTo(wanted: SemanticId, ids: Ids, window: readonly Stop[]): Entry | undefined {
  const own = Tally.of(window, ({ place }) => place);
  // Inline visits can hold places that the trie lacks.
  const shown = window.map((stop) => ({ place: stop.place, id: ids.of(stop), visits: 1 }));
  for (let length = Math.min(wanted.length, LEVELS); length > 0; length--) {
    const entries = [
      ...ids.under(wanted.slice(0, length)),
      ...shown.filter(({ id }) => sharedLevels(id, wanted) >= length),
    ];
    const nearest =
      entries.find(({ id }) => String(id) === String(wanted)) ??
      best(entries, 1, ({ place, visits }) => own.count(place) + visits / (visits + 1))[0];
    if (nearest) return nearest;
  }
  return undefined;
}
