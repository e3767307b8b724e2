import { getOrCreate, Tally } from "../../collections/tally.ts";
import { chordKm } from "../../domain/geo.ts";
import { DAY_MS, HOUR_MS, hoursApart } from "../../domain/time.ts";
import type { Place, Stop, Trail, View } from "../../domain/view.ts";
import { bump, gapHoursBefore, gapLikeness, type QueryTime } from "./query-time.ts";
import { snapshotOf } from "./snapshot.ts";
import type { Weighted } from "./weighted.ts";

const ARRIVALS_READ = 8;
const DEPARTURES_READ = 128;

/** What a place's latest visits by other people say about it. */
export interface Crowd {
  /** All visits by anyone. */
  visits: number;
  /** How many of the visits read were by others. The sums below run over those. */
  others: number;
  /** Changes of visitor: near `others` for a public place, near zero for someone's home. */
  turnover: number;
  lastMinutes: number;
  lastHour: number;
  lastDay: number;
  lastFortnight: number;
  atThisTime: number;
}

export function measureCrowd(arrivals: Trail, { user, crowdMs, hour }: QueryTime): Crowd {
  let [others, turnover, lastMinutes, lastHour, lastDay, lastFortnight, atThisTime] = [0, 0, 0, 0, 0, 0, 0];
  let visitor = user;
  for (const stop of arrivals.last(ARRIVALS_READ)) {
    if (stop.user === user) continue;
    const ageHours = (crowdMs - stop.atMs) / HOUR_MS;
    others++;
    turnover += Number(stop.user !== visitor);
    lastMinutes += bump(ageHours, 0.06);
    lastHour += bump(ageHours, 1.5);
    lastDay += bump(ageHours, 24);
    lastFortnight += bump(ageHours, 336);
    atThisTime += bump(hoursApart(stop.hour, hour), 1.5);
    visitor = stop.user;
  }
  return { visits: arrivals.length, others, turnover, lastMinutes, lastHour, lastDay, lastFortnight, atThisTime };
}

/** Where other people went straight after the user's current place. */
export interface Onward {
  counts: Tally<Place>;
  afterSameGap: Tally<Place>;
  /** Those who had also come from the same direction. */
  afterSameRoute: Tally<Place>;
  /** Where they had come from, in about the time that has passed now: a way there is often a way back. */
  origins: Tally<Place>;
}

export function measureOnward({ view, user, last, timed, gapHours }: QueryTime): Onward {
  const onward: Onward = {
    counts: new Tally(),
    afterSameGap: new Tally(),
    afterSameRoute: new Tally(),
    origins: new Tally(),
  };
  const likeness = (stop: Stop) =>
    timed ? gapLikeness(gapHoursBefore(stop), gapHours) : bump(gapHoursBefore(stop), 6);
  const cameFrom = last?.previous?.place;
  for (const stop of last ? view.visitsAfter(last.place).last(DEPARTURES_READ) : []) {
    if (stop.user === user) continue;
    const weight = likeness(stop);
    onward.counts.add(stop.place);
    onward.afterSameGap.add(stop.place, weight);
    const arrival = stop.previous!;
    const origin = arrival.previous?.place;
    if (!origin) continue;
    onward.origins.add(origin, likeness(arrival) + 0.1 * bump(gapHoursBefore(arrival), 6));
    const apartKm = cameFrom ? chordKm(origin, cameFrom) : Number.NaN;
    if (apartKm < 2) onward.afterSameRoute.add(stop.place, (weight + 0.1) * bump(apartKm, 0.4));
  }
  return onward;
}

function hotspotsUpTo(stop: Stop, earlier: View): Weighted[] {
  const visitors = new Map<Place, Set<string>>();
  const draws = new Tally<Place>();
  for (const { place, user, atMs } of [stop, ...earlier.visitsInCell(stop.place.cell).last(8192).reverse()]) {
    const seen = getOrCreate(visitors, place, () => new Set<string>());
    if (!seen.has(user)) draws.add(place, 0.25 + bump((stop.atMs - atMs) / DAY_MS, 30));
    seen.add(user);
  }
  return draws.top(384).map(([place, draw]) => ({ place, weight: Math.sqrt(draw) }));
}

/** A cell's busiest places, each weighted by the square root of its recent number of distinct visitors. */
export function hotspotsIn(cell: string, view: View): Weighted[] {
  const snapshot = snapshotOf(view.visitsInCell(cell), 256);
  return snapshot ? view.derive(snapshot, hotspotsUpTo) : [];
}
