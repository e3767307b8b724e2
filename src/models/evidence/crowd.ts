import { getOrCreate, Tally } from "../../core/tally.ts";
import { DAY_MS, HOUR_MS, hoursApart, isWeekend } from "../../core/time.ts";
import type { Place, Stop, View } from "../../core/view.ts";
import { bump, gapHoursBefore, gapLikeness, type Present } from "./present.ts";
import { snapshotOf, walkBack } from "./snapshot.ts";

const ARRIVALS_READ = 16;
const DEPARTURES_READ = 128;
const COMPANIONS = 6;
const TOGETHER_MS = HOUR_MS / 2;

/** What a place's latest visits by other people say about it. */
export interface Crowd {
  /** All visits by anyone. */
  visits: number;
  ageDays: number;
  /** How many of the visits read were by others. The sums below run over those. */
  others: number;
  /** Changes of visitor: near `others` for a public place, near zero for someone's home. */
  turnover: number;
  lastHour: number;
  lastDay: number;
  lastFortnight: number;
  atThisTime: number;
  onThisKindOfDay: number;
}

export function measureCrowd(place: Place, present: Present): Crowd {
  const trail = present.view.visitsTo(place);
  const crowd: Crowd = {
    visits: trail.length,
    ageDays: (present.crowdMs - (trail.at(0)?.atMs ?? present.crowdMs)) / DAY_MS,
    others: 0,
    turnover: 0,
    lastHour: 0,
    lastDay: 0,
    lastFortnight: 0,
    atThisTime: 0,
    onThisKindOfDay: 0,
  };
  let visitor = present.user;
  for (let at = Math.max(0, trail.length - ARRIVALS_READ); at < trail.length; at++) {
    const stop = trail.at(at)!;
    if (stop.user === present.user) continue;
    const ageHours = (present.crowdMs - stop.atMs) / HOUR_MS;
    crowd.others++;
    crowd.turnover += Number(stop.user !== visitor);
    crowd.lastHour += bump(ageHours, 1.5);
    crowd.lastDay += bump(ageHours, 24);
    crowd.lastFortnight += bump(ageHours, 336);
    crowd.atThisTime += bump(hoursApart(stop.hour, present.hour), 1.5);
    crowd.onThisKindOfDay += Number(isWeekend(stop.day) === present.weekend);
    visitor = stop.user;
  }
  return crowd;
}

/** Where other people went straight after the user's current place. */
export interface Onward {
  counts: Tally<Place>;
  afterSameGap: Tally<Place>;
  lately: Tally<Place>;
}

export function measureOnward({ view, user, last, timed, gapHours, crowdMs }: Present): Onward {
  const onward: Onward = { counts: new Tally(), afterSameGap: new Tally(), lately: new Tally() };
  for (const stop of last ? view.visitsAfter(last.place).last(DEPARTURES_READ) : []) {
    if (stop.user === user) continue;
    const gap = gapHoursBefore(stop);
    onward.counts.add(stop.place);
    onward.afterSameGap.add(stop.place, timed ? gapLikeness(gap, gapHours) : bump(gap, 6));
    if (crowdMs - stop.atMs < DAY_MS) onward.lately.add(stop.place, bump((crowdMs - stop.atMs) / HOUR_MS, 3));
  }
  return onward;
}

/** Counts, for each other user, the visits among `stops` at which they were there too. */
function countMeetings(stops: Stop[], view: View): Tally<string> {
  const meetings = new Tally<string>();
  for (const { user, place, atMs } of stops) {
    const around = view.before(atMs + TOGETHER_MS).visitsTo(place);
    const met = around.last(6).filter((other) => other.user !== user && other.atMs > atMs - TOGETHER_MS);
    for (const other of met) meetings.add(other.user, 1 / met.length);
  }
  return meetings;
}

const meetingsUpTo = (stop: Stop, earlier: View) => countMeetings(walkBack(stop, 96), earlier).top(COMPANIONS);

/** The places where the people who tend to be with this user are now, and those that they frequent. */
export interface Company {
  now: Tally<Place>;
  haunts: Tally<Place>;
}

export function measureCompany({ view, user, last, crowdMs }: Present): Company {
  const company: Company = { now: new Tally(), haunts: new Tally() };
  const snapshot = snapshotOf(view.visitsBy(user), 16);
  const companions = countMeetings(walkBack(last, 3), view);
  for (const [other, meetings] of snapshot ? view.derive(snapshot, meetingsUpTo) : []) companions.add(other, meetings);
  for (const [other, meetings] of companions.top(COMPANIONS)) {
    const bond = Math.log1p(meetings);
    for (const { place, atMs } of view.visitsBy(other).last(16)) {
      company.haunts.add(place, bond);
      if (crowdMs - atMs < 6 * HOUR_MS) company.now.add(place, bond * bump((crowdMs - atMs) / HOUR_MS, 0.5));
    }
  }
  return company;
}

/** A place with the square root of its recent number of distinct visitors. */
export type Hotspot = readonly [place: Place, draw: number];

function hotspotsUpTo(stop: Stop, earlier: View): Hotspot[] {
  const visitors = new Map<Place, Set<string>>();
  const draws = new Tally<Place>();
  for (const { place, user, atMs } of [stop, ...earlier.visitsInCell(stop.place.cell).last(8192).reverse()]) {
    const seen = getOrCreate(visitors, place, () => new Set<string>());
    if (!seen.has(user)) draws.add(place, 0.25 + bump((stop.atMs - atMs) / DAY_MS, 30));
    seen.add(user);
  }
  return draws.top(384).map(([place, draw]) => [place, Math.sqrt(draw)]);
}

export function hotspotsIn(cell: string, view: View): Hotspot[] {
  const snapshot = snapshotOf(view.visitsInCell(cell), 256);
  return snapshot ? view.derive(snapshot, hotspotsUpTo) : [];
}
