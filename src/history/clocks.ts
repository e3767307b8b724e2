import { HOUR_MS, MINUTE_MS, type Moment, type TypedTime } from "../domain/time.ts";
import type { Stop, Trail, View } from "../domain/view.ts";
import type { PlaceDetails } from "../domain/visit.ts";
import { momentOf, namedZone, type Zone, zoneAt } from "../domain/zones.ts";

/** No clock is further behind UTC than this. */
const WESTMOST_MS = 12 * HOUR_MS;

function latestBefore(trail: Trail, { wallMs, offset }: TypedTime): Stop | undefined {
  let at = trail.length - 1;
  const clockOf = (stop: Stop) => stop.atMs + stop.offsetMin * MINUTE_MS;
  while (offset === null && at >= 0 && clockOf(trail.at(at)!) >= wallMs) at--;
  return at < 0 ? undefined : trail.at(at);
}

/** The zone of a visit's coordinates, or else the one that its import named, unless its own offset disagreed. */
function zoneOf(stop: Stop, view: View, somewhere?: Zone): Zone {
  const agrees = (zone: Zone | undefined) => (zone?.(stop.atMs) === stop.offsetMin ? zone : undefined);
  const located = agrees(stop.place.cell === "" ? undefined : zoneAt(stop.place));
  if (located) return somewhere ?? located;
  const named = view.zoneOf(stop.user);
  return agrees(named === undefined ? undefined : namedZone(named)) ?? (() => stop.offsetMin);
}

/**
 * Places a typed time on the user's clock. That is the clock of their last visit before it, or of anyone's; `where`
 * says that they have moved since. Later visits are never consulted.
 */
export function placeTime(
  time: TypedTime,
  user: string,
  view: View,
  where?: Pick<PlaceDetails, "lat" | "lon">,
): Moment {
  const earlier = view.before(time.offset === null ? time.wallMs + WESTMOST_MS : momentOf(time, () => 0).atMs);
  const { lat = null, lon = null } = where ?? {};
  const there = lat === null || lon === null ? undefined : zoneAt({ lat, lon });
  const stop = latestBefore(earlier.visitsBy(user), time) ?? (there ? undefined : latestBefore(earlier.visits(), time));
  return momentOf(time, stop ? zoneOf(stop, view, there) : (there ?? (() => 0)));
}
