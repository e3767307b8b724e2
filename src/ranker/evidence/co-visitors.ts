import { Tally } from "../../collections/tally.ts";
import { HOUR_MS } from "../../domain/time.ts";
import type { Place, Stop, View } from "../../domain/view.ts";
import { bump, type QueryTime } from "./query-time.ts";
import { snapshotOf, walkBack } from "./snapshot.ts";

const VISITS_READ = 192;
const COMPANIONS = 12;
const CLOSEST = 4;
const TOGETHER_MS = HOUR_MS / 2;

/** Sums, for each other user, the visits among `stops` at which they were there too. Arriving together counts most. */
function countMeetings(stops: Stop[], view: View): Tally<string> {
  const meetings = new Tally<string>();
  for (const { user, place, atMs } of stops) {
    const around = view.before(atMs + TOGETHER_MS).visitsTo(place);
    const met = around.last(4).filter((other) => other.user !== user && other.atMs > atMs - TOGETHER_MS);
    for (const other of met) meetings.add(other.user, (0.3 + bump((other.atMs - atMs) / HOUR_MS, 0.05)) / met.length);
  }
  return meetings;
}

const meetingsUpTo = (stop: Stop, earlier: View) => countMeetings(walkBack(stop, VISITS_READ), earlier).top(COMPANIONS);

/** Where the people who tend to be with this user are, weighed by how often they have met. */
export interface CoVisitors {
  /** In the last few minutes, the last half hour and the last few hours. */
  justNow: Tally<Place>;
  now: Tally<Place>;
  lately: Tally<Place>;
  /** The closest companions' latest places, however long ago. */
  usual: Tally<Place>;
}

export function measureCoVisitors({ view, user, last, crowdMs }: QueryTime): CoVisitors {
  const coVisitors: CoVisitors = { justNow: new Tally(), now: new Tally(), lately: new Tally(), usual: new Tally() };
  const snapshot = snapshotOf(view.visitsBy(user), 16);
  // Whoever was just with the user counts double, as they may well be still.
  const companions = new Tally<string>();
  for (const [other, meetings] of countMeetings(walkBack(last, 3), view)) companions.add(other, 2 * meetings);
  for (const [other, meetings] of snapshot ? view.derive(snapshot, meetingsUpTo) : []) companions.add(other, meetings);
  companions.top(COMPANIONS).forEach(([other, meetings], rank) => {
    const bond = Math.log1p(meetings);
    for (const { place, atMs } of view.visitsBy(other).last(rank < CLOSEST ? 16 : 2)) {
      const ageHours = (crowdMs - atMs) / HOUR_MS;
      if (rank < CLOSEST) coVisitors.usual.add(place, bond);
      if (ageHours > 8) continue;
      coVisitors.justNow.add(place, bond * bump(ageHours, 0.06));
      coVisitors.now.add(place, bond * bump(ageHours, 0.5));
      coVisitors.lately.add(place, bond * bump(ageHours, 3));
    }
  });
  return coVisitors;
}
