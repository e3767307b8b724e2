import { countBefore } from "../core/sorted.ts";
import { hoursApart, isWeekend } from "../core/time.ts";
import type { Stop } from "../core/view.ts";

/** A visit this near a time counts as being at that time. */
const WINDOW_HOURS = 1;
const DAYS_READ = 84;
const HALF_LIFE_DAYS = 14;
/** How much a past day counts, against 1 for the same weekday. */
const LIKENESS = { sameKind: 0.5, otherKind: 0.05 };
/** Days without visits that are imagined beside the real ones, so that one visit does not make a routine. */
const PRIOR_DAYS = 0.25;
const STEPS_PER_HOUR = 12;
const MAX_PER_DAY = 12;

/** A time of day at which the user tends to arrive somewhere. */
export interface UsualTime {
  hour: number;
  /** The weighted share of like days that had a visit within the window of it. */
  chance: number;
}

interface PastDay {
  weight: number;
  hours: number[];
}

/** The days before `today`, weighted by their age and by how like `day` they are. Days without visits count too. */
function pastDays(stops: readonly Stop[], today: number, day: number): PastDay[] {
  const first = Math.max(today - DAYS_READ, stops[0]?.day ?? today);
  const days = Array.from({ length: Math.max(0, today - first) }, (_, at): PastDay => {
    const past = first + at;
    const kind = isWeekend(past) === isWeekend(day) ? LIKENESS.sameKind : LIKENESS.otherKind;
    return { weight: ((day - past) % 7 === 0 ? 1 : kind) * 0.5 ** ((today - past) / HALF_LIFE_DAYS), hours: [] };
  });
  for (const stop of stops.slice(countBefore(stops, (stop) => stop.day < first))) {
    days[stop.day - first]?.hours.push(stop.hour);
  }
  return days;
}

/** The time with most visits around it. A day counts once, by its nearest visit. */
function busiestHour(days: readonly PastDay[]): number | undefined {
  const density = new Float64Array(24 * STEPS_PER_HOUR);
  for (const { weight, hours } of days) {
    if (hours.length === 0) continue;
    for (let step = 0; step < density.length; step++) {
      let apart = WINDOW_HOURS;
      for (const hour of hours) apart = Math.min(apart, hoursApart(hour, step / STEPS_PER_HOUR));
      density[step]! += weight * (1 - (apart / WINDOW_HOURS) ** 2);
    }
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
 * When the user is likely to make visits on `day`, the likeliest first. Each time claims one visit from every past
 * day before the next is sought, so a station at 08:20 and an office at 09:00 are two times and not one.
 */
export function usualTimes(stops: readonly Stop[], today: number, day: number): UsualTime[] {
  const days = pastDays(stops, today, day);
  const total = days.reduce((sum, { weight }) => sum + weight, PRIOR_DAYS);
  const times: UsualTime[] = [];
  for (let round = 0; round < MAX_PER_DAY; round++) {
    const hour = busiestHour(days);
    if (hour === undefined) break;
    const claimed = days.reduce((sum, { weight, hours }) => sum + (claimVisit(hours, hour) ? weight : 0), 0);
    // An agent sees only what came strictly before its question, so two visits cannot share a time.
    if (!times.some((time) => time.hour === hour)) times.push({ hour, chance: claimed / total });
  }
  return times.sort((first, second) => second.chance - first.chance);
}
