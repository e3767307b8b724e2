import { getOrCreate, Tally } from "../../collections/tally.ts";
import { isWeekend, localDay, localHour } from "../../domain/time.ts";
import type { Outline, Stop, Trail, View } from "../../domain/view.ts";
import { gapHoursBefore, type QueryTime } from "./query-time.ts";
import { snapshotOf } from "./snapshot.ts";

const WINDOW = 16_384;
const REFRESH = 2048;
const SOON_HOURS = 3;
/** A visit counts as a return if its place is among this many of the user's visits before it. */
const RETURN_DEPTH = 12;
/** A conditional share is shrunk towards the overall one by this many imagined visits. */
const PRIOR_VISITS = 20;

interface CityCounts {
  all: Tally<string>;
  returns: Tally<string>;
  bySlot: Map<number, Tally<string>>;
  soonAfter: Map<string, Tally<string>>;
  longAfter: Map<string, Tally<string>>;
}

const newTally = () => new Tally<string>();
const slotOf = (hour: number, weekend: boolean) => Math.floor(hour / 2) + (weekend ? 12 : 0);

function countCity(visits: Outline[]): CityCounts {
  const counts: CityCounts = {
    all: newTally(),
    returns: newTally(),
    bySlot: new Map(),
    soonAfter: new Map(),
    longAfter: new Map(),
  };
  for (const visit of visits) {
    const { category, previous, isReturn } = visit;
    counts.all.add(category);
    getOrCreate(counts.bySlot, slotOf(localHour(visit), isWeekend(localDay(visit))), newTally).add(category);
    if (!previous) continue;
    const after = gapHoursBefore(visit) < SOON_HOURS ? counts.soonAfter : counts.longAfter;
    getOrCreate(after, previous.category, newTally).add(category);
    if (isReturn) counts.returns.add(category);
  }
  return counts;
}

/** A busy workspace is sampled, so that the window still spans days and is not counted again every few minutes. */
const strideIn = ({ length }: Trail) => 2 ** Math.floor(Math.log2(Math.max(1, length / (8 * WINDOW))));

function cityAt(_: Stop, earlier: View): CityCounts {
  const visits = earlier.visits();
  const [count, stride] = [Math.min(WINDOW, visits.length), strideIn(visits)];
  const sampled = (_: unknown, at: number) => earlier.outlineAt(visits.length + (at - count) * stride, RETURN_DEPTH)!;
  return countCity(Array.from({ length: count }, sampled));
}

/** What everyone's visits say about a category. The lifts are ratios to its overall share. */
export interface CategoryRhythm {
  share: number;
  hourLift: number;
  sequenceLift: number;
  returnRate: number;
}

export interface Rhythm {
  of(category: string): CategoryRhythm;
  /** The categories that people visit most at this time of day. */
  usual(count: number): string[];
}

export function measureRhythm(now: QueryTime): Rhythm {
  const { view, last } = now;
  const visits = view.visits();
  const snapshot = snapshotOf(visits, REFRESH * strideIn(visits));
  const city = snapshot ? view.derive(snapshot, cityAt, { lasting: true }) : countCity([]);
  const atThisHour = city.bySlot.get(slotOf(now.hour, now.weekend));
  const next = last && (now.gapHours < SOON_HOURS ? city.soonAfter : city.longAfter).get(last.place.category);
  const measure = (category: string): CategoryRhythm => {
    const share = (city.all.count(category) + 0.5) / (city.all.total + 50);
    const lift = (given: Tally<string> | undefined) =>
      given ? (given.count(category) / share + PRIOR_VISITS) / (given.total + PRIOR_VISITS) : 1;
    const returnRate = (city.returns.count(category) + 1) / (city.all.count(category) + 4);
    return { share, hourLift: lift(atThisHour), sequenceLift: lift(next), returnRate };
  };
  const measured = new Map<string, CategoryRhythm>();
  return {
    of: (category) => getOrCreate(measured, category, measure),
    usual: (count) => (atThisHour ?? city.all).top(count).map(([category]) => category),
  };
}
