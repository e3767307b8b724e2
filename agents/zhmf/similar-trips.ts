import { best } from "../../src/collections/sorted.ts";
import { Tally } from "../../src/collections/tally.ts";
import { isWeekend, localDay, localHour, type Moment } from "../../src/domain/time.ts";
import { continuesTrip, tripUpTo } from "../../src/domain/trips.ts";
import type { Stop, View } from "../../src/domain/view.ts";

/** A stretch of a past trip, and the visit that came next. */
export interface PastTrip {
  before: Stop[];
  next: Stop;
}

export const TRIP_CONTEXT = 3;

/** How many visits each source offers, which bounds the search whatever the size of the history. */
const SEARCHED = { own: 300, fromHere: 100, everyone: 300 };

/** The trip's categories, the latest weighing most, and the time of its next visit; of length 1. */
function tripVector(trip: Stop[], target: Moment | null): Tally<string> {
  const vector = new Tally<string>();
  for (const [back, { place }] of trip.toReversed().entries()) vector.add(`category ${place.category}`, 0.5 ** back);
  if (trip.length > 0) vector.add(`place ${trip.at(-1)!.place.id}`, 0.5);
  if (target) {
    const hour = Math.floor(localHour(target));
    for (const shift of [23, 0, 1]) vector.add(`hour ${(hour + shift) % 24}`, shift === 0 ? 0.7 : 0.5);
    vector.add(`weekend ${isWeekend(localDay(target))}`, 0.5);
  }
  const length = Math.hypot(...vector.values());
  for (const [key, value] of vector) vector.set(key, value / length);
  return vector;
}

const vectorBefore = (stop: Stop) => tripVector(tripUpTo(stop.previous, TRIP_CONTEXT), stop);

/** S of ZHMF eq. 3: anyone's past trips that are most like the user's present one, by cosine (eq. 4). */
export function similarTrips(view: View, user: string, target: Moment | null, count: number): PastTrip[] {
  const own = view.visitsBy(user);
  const last = own.at(-1);
  const present = [...tripVector(tripUpTo(last, TRIP_CONTEXT), target)];
  const searched = new Set([
    ...own.last(SEARCHED.own).reverse(),
    ...(last ? view.visitsAfter(last.place).last(SEARCHED.fromHere).reverse() : []),
    ...view.visits().last(SEARCHED.everyone).reverse(),
  ]);
  const cosine = (stop: Stop) => {
    const past = view.derive(stop, vectorBefore);
    return present.reduce((sum, [key, value]) => sum + value * past.count(key), 0);
  };
  return best([...searched].filter(continuesTrip), count, cosine).map((next) => ({
    before: tripUpTo(next.previous, TRIP_CONTEXT),
    next,
  }));
}
