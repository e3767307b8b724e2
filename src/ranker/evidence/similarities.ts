import { chordKm } from "../../domain/geo.ts";
import { DAY_MS, HOUR_MS, hoursApart, isWeekend } from "../../domain/time.ts";
import type { Stop } from "../../domain/view.ts";
import { bump, gapHoursBefore, gapLikeness, type QueryTime } from "./query-time.ts";

/** The ways in which a past visit can resemble the one being predicted. Each is between 0 and 1. */
export const SIMILARITY = {
  any: 0,
  /** Age, with half-lives of 48, 12, 3 and 0.75 days. */
  season: 1,
  fortnight: 2,
  days: 3,
  hours: 4,
  lastWeek: 5,
  /** Visits since, with half-lives of 3 and 24. */
  fewVisits: 6,
  manyVisits: 7,
  /** Time of day, within about 10 minutes, half an hour and 2 hours. */
  sameMinutes: 8,
  sameHalfHour: 9,
  samePartOfDay: 10,
  withinAnHour: 11,
  sameKindOfDay: 12,
  sameWeekday: 13,
  today: 14,
  /** What came just before that visit, against what has just happened. */
  afterPlace: 15,
  afterTwoPlaces: 16,
  afterCategory: 17,
  afterNearby: 18,
  afterSameGap: 19,
  afterSameHour: 20,
  soonAfterPlace: 21,
  beforePlace: 22,
  /** Both open their day, or neither does. */
  sameDayOpening: 23,
  /** How much of that day so far matches today so far. */
  sameDaySoFar: 24,
  repeatThatDay: 25,
} as const;
export type Similarity = keyof typeof SIMILARITY;
export const SIMILARITY_COUNT = Object.keys(SIMILARITY).length;

const SEASON_MS = 48 * DAY_MS;

/** A row of similarities for each of the user's visits, oldest first. */
export function measureSimilarities(stops: readonly Stop[], now: QueryTime): Float32Array {
  const similarities = new Float32Array(stops.length * SIMILARITY_COUNT);
  const { last, timed } = now;
  if (!last) return similarities;
  const here = last.place;
  const opensDay = now.day !== last.day;
  const today = new Set(stops.filter((stop) => stop.day === now.day).map((stop) => stop.place));
  const thatDay = new Set<Stop["place"]>();
  let shared = 0;
  let hereAtMs = -Infinity;

  stops.forEach((stop, index) => {
    const at = index * SIMILARITY_COUNT;
    const { previous } = stop;
    if (previous?.day !== stop.day) {
      thatDay.clear();
      shared = 0;
    }
    // Ages run from the last visit, so that habits keep their shape however long the user has been away.
    const season = 2 ** ((stop.atMs - last.atMs) / SEASON_MS);
    const fortnight = fourthPower(season);
    const manyVisits = 2 ** ((stop.ordinal - last.ordinal) / 24);
    similarities[at + SIMILARITY.any] = 1;
    similarities[at + SIMILARITY.season] = season;
    similarities[at + SIMILARITY.fortnight] = fortnight;
    similarities[at + SIMILARITY.days] = fourthPower(fortnight);
    similarities[at + SIMILARITY.hours] = fourthPower(fourthPower(fortnight));
    similarities[at + SIMILARITY.lastWeek] = Number(now.atMs - stop.atMs <= 7 * DAY_MS);
    similarities[at + SIMILARITY.fewVisits] = fourthPower(manyVisits * manyVisits);
    similarities[at + SIMILARITY.manyVisits] = manyVisits;

    // Without a target time the present is the last visit, so it is compared with the visit before this one.
    const clock = timed ? stop : previous;
    if (clock) {
      const apart = hoursApart(clock.hour, now.hour);
      similarities[at + SIMILARITY.sameMinutes] = bump(apart, 1 / 6);
      similarities[at + SIMILARITY.sameHalfHour] = bump(apart, 0.6);
      similarities[at + SIMILARITY.samePartOfDay] = bump(apart, 2);
      similarities[at + SIMILARITY.withinAnHour] = Number(apart <= 1);
      similarities[at + SIMILARITY.sameKindOfDay] = Number(isWeekend(clock.day) === now.weekend);
      similarities[at + SIMILARITY.sameWeekday] = Number((now.day - clock.day) % 7 === 0);
    }
    similarities[at + SIMILARITY.today] = Number(stop.day === now.day);

    if (previous) {
      const afterPlace = previous.place === here;
      similarities[at + SIMILARITY.afterPlace] = Number(afterPlace);
      similarities[at + SIMILARITY.afterTwoPlaces] = Number(
        afterPlace && previous.previous?.place === last.previous?.place,
      );
      similarities[at + SIMILARITY.afterCategory] = Number(previous.place.category === here.category);
      similarities[at + SIMILARITY.afterNearby] = bump(chordKm(previous.place, here), 0.6) || Number(afterPlace);
      similarities[at + SIMILARITY.afterSameGap] = timed ? gapLikeness(gapHoursBefore(stop), now.gapHours) : 1;
      similarities[at + SIMILARITY.afterSameHour] = bump(hoursApart(previous.hour, last.hour), 1.5);
      similarities[at + SIMILARITY.sameDayOpening] = Number(!timed || (previous.day !== stop.day) === opensDay);
    }
    similarities[at + SIMILARITY.soonAfterPlace] = bump((stop.atMs - hereAtMs) / HOUR_MS, 8);
    similarities[at + SIMILARITY.beforePlace] = Number(stops[index + 1]?.place === here);
    if (stop.day !== now.day) {
      similarities[at + SIMILARITY.sameDaySoFar] = ((shared + 0.25) / (thatDay.size + today.size - shared + 0.25)) ** 2;
    }
    if (thatDay.has(stop.place)) similarities[at + SIMILARITY.repeatThatDay] = 1;
    else if (today.has(stop.place)) shared++;
    thatDay.add(stop.place);
    if (stop.place === here) hereAtMs = stop.atMs;
  });
  return similarities;
}

function fourthPower(value: number): number {
  return value * value * value * value;
}
