import { countBefore } from "../../collections/sorted.ts";
import { getOrCreate, Tally } from "../../collections/tally.ts";
import { HOUR_MS, MINUTE_MS } from "../../domain/time.ts";
import type { StoredVisit } from "../schema.ts";

/** Two tellings of a time are the same within this, as exports round to the second or the minute. */
export const SAME_TIME_MS = MINUTE_MS;
/** A wrong clock is out by less. Beyond it, the same place at the same time of day is a routine. */
export const MOST_SHIFT_MS = 22 * HOUR_MS;
/** A shift is believed once it pairs this many of a user's visits, and this share of those that it could. */
const BELIEVED = { pairs: 3, share: 0.1 };
const SHIFT_SAMPLE = 200;
const SHIFTS_TRIED = 4;

/** Visits of an import, and the stored ones that they tell again. Only overlapping stays make more than a pair. */
export interface Retelling {
  told: StoredVisit[];
  stored: StoredVisit[];
  /** Whether they agree on the place and, near enough, the time. */
  agrees: boolean;
}

type Pair = [told: StoredVisit, stored: StoredVisit];
type TimeOf = (visit: StoredVisit) => number;

/** One way in which a file's times may relate to the stored ones: the two functions agree on a retold visit. */
interface Clock {
  name: string;
  told: TimeOf;
  stored: TimeOf;
}

const instant: TimeOf = ({ atMs }) => atMs;
const reading: TimeOf = ({ atMs, offsetMin }) => atMs + offsetMin * MINUTE_MS;
export const endOf: TimeOf = ({ atMs, untilMs }) => untilMs ?? atMs;
const shifted = (byMs: number): Clock => ({ name: String(byMs), told: ({ atMs }) => atMs - byMs, stored: instant });

/** The same clock reading, as after another --tz, and the same instant. One pair is proof enough. */
const EVIDENT: Clock[] = [{ name: "reading", told: reading, stored: reading }, shifted(0)];
/** A time that was read as UTC once and as local once, as after another --clock. */
const CROSSED: Clock[] = [
  { name: "as-utc", told: instant, stored: reading },
  { name: "as-local", told: reading, stored: instant },
];

const agree = ([told, stored]: Pair) =>
  told.place === stored.place && Math.abs(told.atMs - stored.atMs) <= SAME_TIME_MS;

/** Stays of different lengths that begin together are left for `overlappingStays`, which joins all that they cover. */
const isSamePlace = (pair: Pair) =>
  pair[0].place === pair[1].place && (!agree(pair) || endOf(pair[0]) - pair[0].atMs === endOf(pair[1]) - pair[1].atMs);

/** One round time proves nothing: people who log by hand come back on the hour. */
const isTelling = (told: StoredVisit[]) => told.length > 1 || told[0]!.atMs % (5 * MINUTE_MS) !== 0;

/** Pairs visits one to one, so that a real repeat is never taken for a copy of the visit before it. */
function pairsOn(clock: Clock, told: Iterable<StoredVisit>, stored: Iterable<StoredVisit>, fits = isSamePlace): Pair[] {
  const waiting = new Map<number, StoredVisit[]>();
  for (const visit of stored) getOrCreate(waiting, clock.stored(visit), () => []).push(visit);
  const pairs: Pair[] = [];
  for (const visit of told) {
    const then = waiting.get(clock.told(visit)) ?? [];
    const at = then.findIndex((other) => fits([visit, other]));
    if (at >= 0) pairs.push([visit, then.splice(at, 1)[0]!]);
  }
  return pairs;
}

/** Those of some visits in time order that begin within a margin of an instant. */
function around(visits: StoredVisit[], atMs: number, marginMs: number): StoredVisit[] {
  const from = countBefore(visits, (visit) => visit.atMs < atMs - marginMs);
  return visits.slice(
    from,
    countBefore(visits, (visit) => visit.atMs <= atMs + marginMs),
  );
}

/** The commonest gaps between a visit and the stored visits to its place. */
function likelyShifts(told: StoredVisit[], stored: StoredVisit[]): Clock[] {
  const step = Math.ceil(told.length / SHIFT_SAMPLE);
  const gaps = new Tally<number>();
  for (const { atMs, place } of told.filter((_, at) => at % step === 0)) {
    for (const other of around(stored, atMs, MOST_SHIFT_MS)) if (other.place === place) gaps.add(atMs - other.atMs);
  }
  return gaps.top(SHIFTS_TRIED).flatMap(([byMs, count]) => (count > 1 ? [shifted(byMs)] : []));
}

/** Runs of visits to one place whose times touch, where some are stays, some told and some stored. */
function overlappingStays(told: Set<StoredVisit>, stored: Set<StoredVisit>): Retelling[] {
  const runs: { visits: StoredVisit[]; endMs: number }[] = [];
  const open = new Map<string, (typeof runs)[number]>();
  for (const visit of [...told, ...stored].sort((one, other) => one.atMs - other.atMs)) {
    let run = open.get(visit.place);
    if (!run || visit.atMs > run.endMs + SAME_TIME_MS) {
      run = { visits: [], endMs: -Infinity };
      runs.push(run);
      open.set(visit.place, run);
    }
    run.visits.push(visit);
    run.endMs = Math.max(run.endMs, endOf(visit));
  }
  return runs
    .filter(({ visits }) => visits.some(({ untilMs }) => untilMs != null))
    .map(({ visits }) => ({
      told: visits.filter((visit) => told.has(visit)),
      stored: visits.filter((visit) => stored.has(visit)),
      agrees: true,
    }))
    .filter((run) => run.told.length > 0 && run.stored.length > 0);
}

/** Pairs two lists in time order, each visit with the first that fits among those that it could reach. */
function pairsInOrder(told: Iterable<StoredVisit>, stored: Iterable<StoredVisit>, fits: (pair: Pair) => boolean) {
  const pairs: Pair[] = [];
  const coming = [...stored].reverse();
  let reached: StoredVisit[] = [];
  for (const visit of told) {
    while ((coming.at(-1)?.atMs ?? Infinity) <= endOf(visit) + SAME_TIME_MS) reached.push(coming.pop()!);
    reached = reached.filter((other) => endOf(other) >= visit.atMs - SAME_TIME_MS);
    const at = reached.findIndex((other) => fits([visit, other]));
    if (at >= 0) pairs.push([visit, reached.splice(at, 1)[0]!]);
  }
  return pairs;
}

function sharesMostOfItsTime([told, stored]: Pair): boolean {
  const bothMs = Math.min(endOf(told), endOf(stored)) - Math.max(told.atMs, stored.atMs);
  return bothMs > Math.min(endOf(told) - told.atMs, endOf(stored) - stored.atMs) / 2;
}

/** Those of some visits that lie within the time that others cover. */
export function within(visits: StoredVisit[], others: StoredVisit[]): StoredVisit[] {
  const fromMs = (others[0]?.atMs ?? Infinity) - SAME_TIME_MS;
  const toMs = others.reduce((latest, visit) => Math.max(latest, endOf(visit)), -Infinity) + SAME_TIME_MS;
  return visits.filter((visit) => endOf(visit) >= fromMs && visit.atMs <= toMs);
}

/** Finds the stored visits that an import tells again, a user at a time. A clock that fits one is tried on the next. */
export class Matcher {
  readonly #believed = new Map(EVIDENT.map((clock) => [clock.name, clock]));

  /** Both lists are one user's, in time order. */
  match(allTold: StoredVisit[], allStored: StoredVisit[]): Retelling[] {
    const [told, stored] = [new Set(allTold), new Set(allStored)];
    const found: Retelling[] = [];
    function take(retelling: Retelling): void {
      found.push(retelling);
      for (const visit of retelling.told) told.delete(visit);
      for (const visit of retelling.stored) stored.delete(visit);
    }
    const takePairs = (pairs: Pair[]) => {
      for (const pair of pairs) take({ told: [pair[0]], stored: [pair[1]], agrees: agree(pair) });
    };

    // Only these say which clock is right: a regular life that goes on after the stored visits fits many a shift.
    const overlap = within(allTold, allStored);
    const support = (clock: Clock) =>
      pairsOn(
        clock,
        overlap.filter((visit) => told.has(visit)),
        stored,
      ).length;
    const isPlain = support(EVIDENT[0]!) === overlap.length;
    const clocks = [...this.#believed.values(), ...CROSSED, ...(isPlain ? [] : likelyShifts(overlap, allStored))];
    const ranked = isPlain
      ? clocks
      : clocks
          .map((clock) => ({ clock, pairs: support(clock) }))
          .sort((one, other) => other.pairs - one.pairs)
          .map(({ clock }) => clock);
    for (const clock of ranked) {
      if (told.size === 0 || stored.size === 0) break;
      const pairs = pairsOn(clock, told, stored);
      const isBelieved =
        this.#believed.has(clock.name) ||
        (CROSSED.includes(clock) && pairs.length === allTold.length && isTelling(allTold)) ||
        support(clock) >= Math.max(BELIEVED.pairs, BELIEVED.share * overlap.length);
      if (!isBelieved) continue;
      takePairs(pairs);
      // The latest few are enough, and bound the work for each user.
      this.#believed.set(clock.name, clock);
      if (this.#believed.size > EVIDENT.length + 2 * SHIFTS_TRIED)
        this.#believed.delete([...this.#believed.keys()][EVIDENT.length]!);
    }
    for (const run of overlappingStays(told, stored)) take(run);
    takePairs(pairsInOrder(told, stored, agree));
    for (const clock of this.#believed.values())
      takePairs(pairsOn(clock, told, stored, ([one, other]) => one.place !== other.place));
    takePairs(pairsInOrder(told, stored, sharesMostOfItsTime));
    return found;
  }
}
