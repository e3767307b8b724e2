import { chordKm } from "../../domain/geo.ts";
import { DAY_MS, HOUR_MS, hoursApart, isWeekend } from "../../domain/time.ts";
import type { Stop } from "../../domain/view.ts";
import { bump, gapHoursBefore, gapLikeness, type Present } from "./present.ts";

/** The ways in which a past visit can resemble the one being predicted. Each is between 0 and 1. */
export const ECHO = {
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
export type Echo = keyof typeof ECHO;
export const ECHO_COUNT = Object.keys(ECHO).length;

const SEASON_MS = 48 * DAY_MS;

/** A row of echoes for each of the user's visits, oldest first. */
export function measureEchoes(stops: readonly Stop[], present: Present): Float32Array {
  const echoes = new Float32Array(stops.length * ECHO_COUNT);
  const { last, timed } = present;
  if (!last) return echoes;
  const here = last.place;
  const opensDay = present.day !== last.day;
  const today = new Set(stops.filter((stop) => stop.day === present.day).map((stop) => stop.place));
  const thatDay = new Set<Stop["place"]>();
  let shared = 0;
  let hereAtMs = -Infinity;

  stops.forEach((stop, index) => {
    const at = index * ECHO_COUNT;
    const { previous } = stop;
    if (previous?.day !== stop.day) {
      thatDay.clear();
      shared = 0;
    }
    // Ages run from the last visit, so that habits keep their shape however long the user has been away.
    const season = 2 ** ((stop.atMs - last.atMs) / SEASON_MS);
    const fortnight = fourthPower(season);
    const manyVisits = 2 ** ((stop.ordinal - last.ordinal) / 24);
    echoes[at + ECHO.any] = 1;
    echoes[at + ECHO.season] = season;
    echoes[at + ECHO.fortnight] = fortnight;
    echoes[at + ECHO.days] = fourthPower(fortnight);
    echoes[at + ECHO.hours] = fourthPower(fourthPower(fortnight));
    echoes[at + ECHO.lastWeek] = Number(present.atMs - stop.atMs <= 7 * DAY_MS);
    echoes[at + ECHO.fewVisits] = fourthPower(manyVisits * manyVisits);
    echoes[at + ECHO.manyVisits] = manyVisits;

    // Without a target time the present is the last visit, so it is compared with the visit before this one.
    const clock = timed ? stop : previous;
    if (clock) {
      const apart = hoursApart(clock.hour, present.hour);
      echoes[at + ECHO.sameMinutes] = bump(apart, 1 / 6);
      echoes[at + ECHO.sameHalfHour] = bump(apart, 0.6);
      echoes[at + ECHO.samePartOfDay] = bump(apart, 2);
      echoes[at + ECHO.withinAnHour] = Number(apart <= 1);
      echoes[at + ECHO.sameKindOfDay] = Number(isWeekend(clock.day) === present.weekend);
      echoes[at + ECHO.sameWeekday] = Number((present.day - clock.day) % 7 === 0);
    }
    echoes[at + ECHO.today] = Number(stop.day === present.day);

    if (previous) {
      const afterPlace = previous.place === here;
      echoes[at + ECHO.afterPlace] = Number(afterPlace);
      echoes[at + ECHO.afterTwoPlaces] = Number(afterPlace && previous.previous?.place === last.previous?.place);
      echoes[at + ECHO.afterCategory] = Number(previous.place.category === here.category);
      echoes[at + ECHO.afterNearby] = bump(chordKm(previous.place, here), 0.6) || Number(afterPlace);
      echoes[at + ECHO.afterSameGap] = timed ? gapLikeness(gapHoursBefore(stop), present.gapHours) : 1;
      echoes[at + ECHO.afterSameHour] = bump(hoursApart(previous.hour, last.hour), 1.5);
      echoes[at + ECHO.sameDayOpening] = Number(!timed || (previous.day !== stop.day) === opensDay);
    }
    echoes[at + ECHO.soonAfterPlace] = bump((stop.atMs - hereAtMs) / HOUR_MS, 8);
    echoes[at + ECHO.beforePlace] = Number(stops[index + 1]?.place === here);
    if (stop.day !== present.day) {
      echoes[at + ECHO.sameDaySoFar] = ((shared + 0.25) / (thatDay.size + today.size - shared + 0.25)) ** 2;
    }
    if (thatDay.has(stop.place)) echoes[at + ECHO.repeatThatDay] = 1;
    else if (today.has(stop.place)) shared++;
    thatDay.add(stop.place);
    if (stop.place === here) hereAtMs = stop.atMs;
  });
  return echoes;
}

function fourthPower(value: number): number {
  return value * value * value * value;
}
