import type { Stop, Trail } from "../../domain/view.ts";

/**
 * The visit at which a summary of this trail was last refreshed: every visit at first, then each time the trail has
 * grown by about a sixth, and at least every `maxStep` visits (a power of two). It depends on the trail's length
 * alone, so with `View.derive` a summary is shared between queries and never holds their future.
 */
export function snapshotOf(trail: Trail, maxStep: number): Stop | undefined {
  if (trail.length === 0) return undefined;
  const step = Math.min(maxStep, 2 ** Math.max(0, 29 - Math.clz32(trail.length)));
  return trail.at(trail.length - 1 - (trail.length % step));
}

/** A visit and up to `count - 1` of its user's visits before it, newest first. */
export function walkBack(latest: Stop | undefined, count: number): Stop[] {
  const stops: Stop[] = [];
  for (let stop = latest; stop && stops.length < count; stop = stop.previous) stops.push(stop);
  return stops;
}
