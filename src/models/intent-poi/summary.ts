import { Tally } from "../../core/tally.ts";
import type { Stop } from "../../core/view.ts";

/** The statistical summary of IntentPOI eq. 2: the `top` most frequent hours, places and categories, with counts. */
export function summarise(stops: Stop[], top: number) {
  return {
    visits: stops.length,
    hours: Tally.of(stops, ({ hour }) => Math.floor(hour)).top(top),
    places: Tally.of(stops, ({ place }) => place).top(top),
    categories: Tally.of(stops, ({ place }) => place.category).top(top),
  };
}
