import type { Scene } from "../../domain/scene.ts";
import { HOUR_MS, isWeekend, localDay, localHour, type Moment } from "../../domain/time.ts";
import type { Stop, View } from "../../domain/view.ts";

/** Where and when a question finds its user. Without a target time, the clock stands at their last visit. */
export interface QueryTime extends Moment {
  view: View;
  user: string;
  timed: boolean;
  hour: number;
  day: number;
  weekend: boolean;
  last: Stop | undefined;
  /** Hours since the last visit; 0 without one or without a target time. */
  gapHours: number;
  /** The instant against which other people's visits are aged. */
  crowdMs: number;
}

export function queryTimeOf({ view, query }: Pick<Scene, "view" | "query">): QueryTime {
  const last = view.visitsBy(query.user).at(-1);
  const latest = view.visits().at(-1);
  const { atMs, offsetMin } =
    query.atMs === null ? (last ?? latest ?? { atMs: 0, offsetMin: 0 }) : { ...query, atMs: query.atMs };
  const day = localDay({ atMs, offsetMin });
  return {
    view,
    user: query.user,
    timed: query.atMs !== null,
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

export function gapHoursBefore(stop: Stop): number {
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
