import { DAY_MS } from "./time.ts";
import type { Stop } from "./view.ts";

/** In both papers a gap of more than a day starts a new trip. */
export function continuesTrip(stop: Stop): stop is Stop & { previous: Stop } {
  return stop.previous !== undefined && stop.atMs - stop.previous.atMs <= DAY_MS;
}

/** The last `most` visits of the trip that ends with `stop`, oldest first. */
export function tripUpTo(stop: Stop | undefined, most: number): Stop[] {
  const trip: Stop[] = [];
  for (let at = stop; at && trip.length < most; at = continuesTrip(at) ? at.previous : undefined) trip.unshift(at);
  return trip;
}

/** The latest `count` trips up to `stop`, oldest first, each cut to its last `most` visits. */
export function tripsUpTo(stop: Stop | undefined, count: number, most: number): Stop[][] {
  const trips: Stop[][] = [];
  for (let end = stop; end && trips.length < count; ) {
    trips.unshift(tripUpTo(end, most));
    while (continuesTrip(end)) end = end.previous;
    end = end.previous;
  }
  return trips;
}
