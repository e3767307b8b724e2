import { chordKm } from "../../domain/geo.ts";
import { HOUR_MS, hoursApart, isWeekend, localDay, localHour } from "../../domain/time.ts";
import type { Place, Stop } from "../../domain/view.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import { bump } from "../evidence/query-time.ts";

/** How a stay ended, and what followed. Whatever is not known is NaN. */
export interface Departure {
  from: Stop;
  stayHours: number;
  /** The local time of day of leaving. */
  hour: number;
  weekend: boolean;
  /** From leaving until the next visit began. */
  travelHours: number;
  /** The same for the way to `from`. */
  approachHours: number;
}

/** A past move from a stay whose end is known. */
export interface Move extends Departure {
  to: Stop;
  /** Falls with its age, in days and in visits. */
  weight: number;
}

export interface Moves {
  /** The move that is asked about. */
  present: Departure;
  past: Move[];
}

function departureOf(from: Stop, leftMs: number, nextMs: number, approachHours: number): Departure {
  const left = { atMs: leftMs, offsetMin: from.offsetMin };
  return {
    from,
    stayHours: (leftMs - from.atMs) / HOUR_MS,
    hour: localHour(left),
    weekend: isWeekend(localDay(left)),
    travelHours: Math.max(0, nextMs - leftMs) / HOUR_MS,
    approachHours,
  };
}

/** The user's moves between stays. Undefined where no end of theirs is known, as with check-ins. */
export function movesOf({ now, habits: { stops } }: QueryEvidence): Moves | undefined {
  const { view, last, leftMs } = now;
  if (!last) return undefined;
  const past: Move[] = [];
  let approachHours = Number.NaN;
  for (let at = 1; at < stops.length; at++) {
    const [from, to] = [stops[at - 1]!, stops[at]!];
    const endMs = view.endOf(from);
    const departure = endMs === null ? undefined : departureOf(from, endMs, to.atMs, approachHours);
    approachHours = departure?.travelHours ?? Number.NaN;
    if (!departure) continue;
    const weight = (2 ** ((to.atMs - last.atMs) / (48 * 24 * HOUR_MS)) + 2 ** ((to.ordinal - last.ordinal) / 60)) / 2;
    past.push(Object.assign(departure, { to, weight }));
  }
  if (past.length === 0 && leftMs === null) return undefined;
  // During a stay, a target time says that they leave shortly before it. With neither, nothing is known of leaving.
  const leavingMs = leftMs ?? (now.timed ? Math.max(last.atMs, now.atMs - now.usualTravelMs) : Number.NaN);
  const nextMs = leftMs !== null && !now.estimated ? now.atMs : Number.NaN;
  return { present: departureOf(last, leavingMs, nextMs, approachHours), past };
}

/** 1 for equal lengths of time and 0 for unknown ones. `sharpness` sets how fast it falls with their ratio. */
function likeness(firstHours: number, secondHours: number, sharpness: number): number {
  const ratio = (firstHours + 0.04) / (secondHours + 0.04);
  return 1 / (1 + sharpness * (ratio + 1 / ratio - 2)) ** 2 || 0;
}

/** The ways in which a past move can resemble the present one, each between 0 and 1. */
export function similaritiesOf(move: Move, present: Departure, arrivalHour: number) {
  const here = Number(move.from.place === present.from.place);
  const apart = hoursApart(move.hour, present.hour);
  const kindOfDay = move.weekend === present.weekend ? 1 : 0.3;
  return {
    here,
    route: here * Number(move.from.previous?.place === present.from.previous?.place),
    sameHour: bump(apart, 0.7) * kindOfDay || 0,
    partOfDay: bump(apart, 2.5) * kindOfDay || 0,
    stay: likeness(move.stayHours, present.stayHours, 1.2),
    approach: likeness(move.approachHours, present.approachHours, 1.2),
    travel: likeness(move.travelHours, present.travelHours, 0.5),
    sameTravel: likeness(move.travelHours, present.travelHours, 4),
    arrival: bump(hoursApart(move.to.hour, arrivalHour), 2),
  };
}

export type Similarities = ReturnType<typeof similaritiesOf>;

/** How far anyone gets in the time: 100 km/h at first, and by air after an hour or two. */
const reachKm = (hours: number) => 1 + 100 * hours + 200 * hours * hours;

/** What a place loses, as a log-probability, for being further than the user could have come. */
export function reachPenalty({ from, travelHours }: Departure, place: Place): number {
  return Math.min(6, 3 * Math.log(Math.max(1, chordKm(from.place, place) / reachKm(travelHours)))) || 0;
}
