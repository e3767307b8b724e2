import { countBefore } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import { hoursApart, isWeekend } from "../domain/time.ts";
import type { Stop, Trail } from "../domain/view.ts";

/** A visit this near a time counts as being at that time. */
export const WINDOW_HOURS = 1;
const DAYS_READ = 84;
const HALF_LIFE_DAYS = { routine: 28, lately: 3 };
/** How much a past day counts, against 1 for the same weekday. */
const LIKENESS = { sameKind: 0.6, otherKind: 0.05 };
/** Days without visits that are imagined beside the real ones, so that one visit does not make a routine. */
const PRIOR_DAYS = 2;
/** Days of going out as usual that are imagined beside the latest ones. */
const USUAL_DAYS = 0.5;
const STEPS_PER_HOUR = 12;
const MAX_PER_DAY = 12;

/** A time of day at which the user tends to arrive somewhere. */
export interface UsualTime {
  hour: number;
  /** The chance of a visit within the window of it. */
  chance: number;
}

interface PastDay {
  day: number;
  age: number;
  hours: number[];
}

interface WeighedDay {
  weight: number;
  hours: number[];
}

/** The visits of the days that count, after one earlier visit that shows that the log had begun. */
export function stopsRead(trail: Trail, endDay: number): Stop[] {
  let count = 1;
  while (count < trail.length && trail.at(-count)!.day >= endDay - DAYS_READ) count++;
  return trail.last(count);
}

/** The days before `endDay`, with the hours of their visits. Days without visits count too. */
function pastDays(stops: readonly Stop[], endDay: number): PastDay[] {
  const first = Math.max(endDay - DAYS_READ, stops[0]?.day ?? endDay);
  const length = Math.max(0, endDay - first);
  const days = Array.from({ length }, (_, at): PastDay => ({ day: first + at, age: length - at, hours: [] }));
  for (const stop of stops.slice(countBefore(stops, (stop) => stop.day < first))) {
    days[stop.day - first]?.hours.push(stop.hour);
  }
  return days;
}

const routineWeight = ({ age }: PastDay) => 0.5 ** (age / HALF_LIFE_DAYS.routine);

function likenessOf(past: number, day: number): number {
  if ((day - past) % 7 === 0) return 1;
  return isWeekend(past) === isWeekend(day) ? LIKENESS.sameKind : LIKENESS.otherKind;
}

/** On how many of the latest days the user went out, as a multiple of what is usual for days of their kind. */
function paceOf(days: readonly PastDay[]): number {
  const [all, out] = [new Tally<boolean>(), new Tally<boolean>()];
  for (const past of days) {
    all.add(isWeekend(past.day), routineWeight(past));
    if (past.hours.length > 0) out.add(isWeekend(past.day), routineWeight(past));
  }
  let [seen, usual] = [USUAL_DAYS, USUAL_DAYS];
  for (const { day, age, hours } of days) {
    const weight = 0.5 ** ((age - 1) / HALF_LIFE_DAYS.lately);
    if (hours.length > 0) seen += weight;
    usual += (weight * out.count(isWeekend(day))) / all.count(isWeekend(day));
  }
  return seen / usual;
}

/** The time with most visits around it. A day counts once, by its nearest visit. */
function busiestHour(days: readonly WeighedDay[]): number | undefined {
  const density = new Float64Array(24 * STEPS_PER_HOUR);
  const apart = new Float64Array(density.length);
  for (const { weight, hours } of days) {
    if (hours.length === 0) continue;
    apart.fill(WINDOW_HOURS);
    for (const hour of hours) {
      for (
        let at = Math.floor((hour - WINDOW_HOURS) * STEPS_PER_HOUR);
        at <= (hour + WINDOW_HOURS) * STEPS_PER_HOUR;
        at++
      ) {
        const step = (at + density.length) % density.length;
        apart[step] = Math.min(apart[step]!, hoursApart(hour, step / STEPS_PER_HOUR));
      }
    }
    for (let step = 0; step < density.length; step++)
      density[step]! += weight * (1 - (apart[step]! / WINDOW_HOURS) ** 2);
  }
  const peak = Math.max(...density);
  return peak > 0 ? density.indexOf(peak) / STEPS_PER_HOUR : undefined;
}

/** Removes the visit nearest to `hour` if it lies within the window, and says whether there was one. */
export function claimVisit(hours: number[], hour: number): boolean {
  const apart = hours.map((other) => hoursApart(other, hour));
  const nearest = Math.min(...apart);
  if (nearest >= WINDOW_HOURS) return false;
  hours.splice(apart.indexOf(nearest), 1);
  return true;
}

/**
 * When the user is likely to make visits on `day`, the likeliest first, going by the days before `endDay`. Each time
 * claims one visit from every past day before the next is sought, so a station at 08:20 and an office at 09:00 are two
 * times and not one.
 */
export function usualTimes(stops: readonly Stop[], endDay: number, day: number): UsualTime[] {
  const past = pastDays(stops, endDay);
  const pace = paceOf(past);
  const days = past.map((one) => ({ hours: one.hours, weight: routineWeight(one) * likenessOf(one.day, day) }));
  const total = days.reduce((sum, { weight }) => sum + weight, PRIOR_DAYS);
  const times: UsualTime[] = [];
  for (let round = 0; round < MAX_PER_DAY; round++) {
    const hour = busiestHour(days);
    if (hour === undefined) break;
    const claimed = days.reduce((sum, { weight, hours }) => sum + (claimVisit(hours, hour) ? weight : 0), 0);
    // An agent sees only what came strictly before its question, so two visits cannot share a time.
    if (times.some((time) => time.hour === hour)) continue;
    // The pace multiplies the odds, so that no time becomes certain.
    times.push({ hour, chance: (pace * claimed) / (pace * claimed + total - claimed) });
  }
  return times.sort((first, second) => second.chance - first.chance);
}
