import { best } from "../../core/sorted.ts";
import { Tally } from "../../core/tally.ts";
import type { Place, Stop } from "../../core/view.ts";
import type { Entry, Ids } from "./id-trie.ts";
import { LEVELS } from "./options.ts";
import { type SemanticId, sharedLevels } from "./semantic-id.ts";

export interface Match {
  place: Place;
  id: SemanticId;
  /** The place has the very id that was asked for. */
  exact: boolean;
  /** How many leading codes it shares with that id. */
  shared: number;
}

/**
 * The real places nearest to an id that may be invented: its own place if it has one, then those with the longest
 * prefix in common. Among equals, places that `window` holds more often come first, then the more visited ones.
 */
export function nearestTo(wanted: SemanticId, ids: Ids, window: readonly Stop[], count: number): Match[] {
  const own = Tally.of(window, ({ place }) => place.id);
  // Inline visits can hold places that the trie lacks.
  const found = new Map<string, Entry>(
    window.map((stop) => [stop.place.id, { place: stop.place, id: ids.of(stop), visits: 1 }]),
  );
  for (let length = Math.min(wanted.length, LEVELS); length >= 0; length--) {
    const entries = ids.under(wanted.slice(0, length));
    for (const entry of entries) found.set(entry.place.id, entry);
    if (entries.length >= count) break;
  }
  const matches = [...found.values()].map(({ place, id, visits }) => {
    const [exact, shared] = [String(id) === String(wanted), sharedLevels(id, wanted)];
    const familiarity = (own.count(place.id) + visits / (visits + 1)) / (window.length + 1);
    return { place, id, exact, shared, closeness: +exact + shared + familiarity };
  });
  return best(matches, count, ({ closeness }) => closeness).map(({ closeness, ...match }) => match);
}
