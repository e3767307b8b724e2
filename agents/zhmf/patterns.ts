import { Tally } from "../../src/collections/tally.ts";
import { distanceKm } from "../../src/domain/geo.ts";
import { hoursApart, localHour, type Moment } from "../../src/domain/time.ts";
import { continuesTrip } from "../../src/domain/trips.ts";
import type { Place, Stop, View } from "../../src/domain/view.ts";

const TOP = 5;
const SAME_TIME_HOURS = 1.5;
const NEAREST_SEARCHED = 300;

const categoryOf = ({ place }: Stop) => place.category;
const placeOf = ({ place }: Stop) => place;

/** B_L, B_R and T of ZHMF eq. 3, from all of a user's visits. */
export function activityPatterns(stops: Stop[], recentVisits: number) {
  const current = stops.at(-1)?.place.category;
  const onward = stops.filter((stop) => continuesTrip(stop) && categoryOf(stop.previous) === current);
  return {
    longTerm: Tally.of(stops, categoryOf).top(2 * TOP),
    recent: stops.slice(-recentVisits),
    transitions: Tally.of(onward, categoryOf).top(TOP),
  };
}

/** V_R, V_T, V_A and M of ZHMF eq. 3. The area is the geohash cell of the last visit. */
export function locationPatterns(stops: Stop[], target: Moment | null, recentVisits: number) {
  const cell = stops.at(-1)?.place.cell;
  const atThisTime = target ? stops.filter(({ hour }) => hoursApart(hour, localHour(target)) <= SAME_TIME_HOURS) : [];
  const inThisArea = cell ? stops.filter(({ place }) => place.cell === cell) : [];
  const hopsKm = stops
    .filter(continuesTrip)
    .map(({ previous, place }) => distanceKm(previous.place, place))
    .filter(Number.isFinite);
  return {
    recent: stops.slice(-recentVisits),
    atThisTime: Tally.of(atThisTime, placeOf).top(TOP),
    inThisArea: Tally.of(inThisArea, placeOf).top(TOP),
    movement: { lastKm: hopsKm.slice(-TOP), medianKm: hopsKm.toSorted((a, b) => a - b)[hopsKm.length >> 1] },
  };
}

/**
 * P_C of ZHMF eq. 3: places in the planned categories (in any, when there is no plan), nearest first. The paper
 * gives no cap; here the user's own most visited take up to four fifths of `size`, and nearby places the rest.
 */
export function placesInCategories(
  view: View,
  stops: Stop[],
  categories: string[] | undefined,
  size: number,
  admits: (place: Place) => boolean = () => true,
): Place[] {
  const here = stops.findLast(({ place }) => place.cell !== "")?.place;
  const fits = (place: Place) => admits(place) && (categories?.includes(place.category) ?? true);
  const own = Tally.of(stops.map(placeOf).filter(fits).reverse(), (place) => place)
    .top(size)
    .map(([place]) => place);
  const near = here ? view.nearest(here, NEAREST_SEARCHED).filter(fits) : [];
  return nearestFirst([...new Set([...own.slice(0, Math.round(0.8 * size)), ...near, ...own])].slice(0, size), here);
}

/** Places at an unknown distance come last. */
export function nearestFirst(places: Place[], here: Place | undefined): Place[] {
  const awayKm = (place: Place) => (here?.cell && place.cell ? distanceKm(here, place) : Number.MAX_VALUE);
  return places.toSorted((one, other) => awayKm(one) - awayKm(other));
}
