import type { Scene } from "../../domain/scene.ts";
import { HOUR_MS, isWeekend, localDay, localHour, type Moment } from "../../domain/time.ts";
import type { Outline, Stop, View } from "../../domain/view.ts";

/**
 * Where and when a question finds its user. Without a target time, the clock stands one usual journey after they left
 * their last place, or at the start of that visit if it has no known end.
 */
export interface QueryTime extends Moment {
  view: View;
  user: string;
  /** Whether the clock is that of the next visit, as the query gave it or as it was estimated. */
  timed: boolean;
  estimated: boolean;
  /** When they left their last place. Null during a stay, and where visits have no ends. */
  leftMs: number | null;
  usualTravelMs: number;
  hour: number;
  day: number;
  weekend: boolean;
  last: Stop | undefined;
  /** Hours since the last visit; 0 without one or without a target time. */
  gapHours: number;
  /** The instant against which other people's visits are aged. */
  crowdMs: number;
}

const TRAVELS_READ = 100;

/** The median time from the end of one of the user's stays to the next, up to two hours. Longer is a gap in the log. */
function usualTravel(last: Stop | undefined, view: View): number {
  const travels: number[] = [];
  for (let stop = last; stop?.previous && travels.length < TRAVELS_READ; stop = stop.previous) {
    const endMs = view.endOf(stop.previous);
    if (endMs !== null) travels.push(Math.max(0, stop.atMs - endMs));
    else if (last!.ordinal - stop.ordinal > travels.length + 3) break;
  }
  return Math.min(2 * HOUR_MS, travels.sort((a, b) => a - b)[travels.length >> 1] ?? HOUR_MS / 2);
}

export function queryTimeOf({ view, query }: Pick<Scene, "view" | "query">): QueryTime {
  const last = view.visitsBy(query.user).at(-1);
  const latest = view.visits().at(-1);
  const leftMs = last ? view.endOf(last) : null;
  const usualTravelMs = usualTravel(last, view);
  const targetMs = query.atMs ?? (leftMs === null ? null : leftMs + usualTravelMs);
  const { atMs, offsetMin } =
    targetMs === null ? (last ?? latest ?? { atMs: 0, offsetMin: 0 }) : { ...query, atMs: targetMs };
  const day = localDay({ atMs, offsetMin });
  return {
    view,
    user: query.user,
    timed: targetMs !== null,
    estimated: targetMs !== query.atMs,
    leftMs,
    usualTravelMs,
    atMs,
    offsetMin,
    hour: localHour({ atMs, offsetMin }),
    day,
    weekend: isWeekend(day),
    last,
    gapHours: last ? (atMs - last.atMs) / HOUR_MS : 0,
    crowdMs: Math.max(atMs, latest?.atMs ?? atMs),
  };
}

export function gapHoursBefore(stop: Stop | Outline): number {
  return stop.previous ? (stop.atMs - stop.previous.atMs) / HOUR_MS : 0;
}

/** 1 at no distance, about a half at `width`, with a tail that never quite reaches zero. */
export function bump(distance: number, width: number): number {
  const spread = 1 + (0.414 * distance * distance) / (width * width);
  return 1 / (spread * spread);
}

/** 1 for gaps of equal length, falling with their ratio. Gaps of under a few minutes all count as alike. */
export function gapLikeness(firstHours: number, secondHours: number): number {
  const ratio = (firstHours + 0.05) / (secondHours + 0.05);
  const closeness = 2 / (ratio + 1 / ratio);
  return closeness * closeness * closeness;
}
