import { Tally } from "../../src/collections/tally.ts";
import type { Stop, Trail } from "../../src/domain/view.ts";

/** The visits that a written profile covers. It is refreshed when they have doubled, and every `refreshVisits`. */
export function profiledVisits(trail: Trail, refreshVisits: number): Stop[] {
  const step = Math.min(refreshVisits, 2 ** (31 - Math.clz32(trail.length)));
  return trail.last(Infinity).slice(0, trail.length - (trail.length % step));
}

/** The statistical summary of IntentPOI eq. 2: the `top` most frequent hours, places and categories, with counts. */
export function summarise(stops: Stop[], top: number) {
  return {
    visits: stops.length,
    hours: Tally.of(stops, ({ hour }) => Math.floor(hour)).top(top),
    places: Tally.of(stops, ({ place }) => place).top(top),
    categories: Tally.of(stops, ({ place }) => place.category).top(top),
  };
}
