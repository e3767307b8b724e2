import type { PlaceBody } from "../server/schemas.ts";

/** A time as the API gives it: in UTC, with the person's own clock. */
export interface Stamped {
  at: string;
  offsetMin: number;
}

const wallClock = ({ at, offsetMin }: Stamped) => new Date(Date.parse(at) + offsetMin * 60_000);

function onTheirClock(options: Intl.DateTimeFormatOptions): (time: Stamped) => string {
  const format = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (time) => format.format(wallClock(time));
}

const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;
export const clockOf = onTheirClock(CLOCK);
export const weekdayClockOf = onTheirClock({ weekday: "short", ...CLOCK });
export const dateOf = onTheirClock({ weekday: "short", day: "numeric", month: "short", year: "numeric", ...CLOCK });

/** For a datetime-local field. */
export function fieldValueOf(time: Stamped): string {
  return wallClock(time).toISOString().slice(0, 19);
}

export function nameOf({ name, category, id }: PlaceBody): string {
  return name ?? category ?? id;
}

/** The line under a place's name, which tells two unnamed places of one kind apart. */
export function kindOf({ name, category, id }: PlaceBody): string {
  return name === null ? (category === null ? "" : id) : (category ?? "");
}

/** "Activity planner" for "activity-planner". */
export function titleOf(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");
}

export function formatElapsed(elapsedMs: number): string {
  if (elapsedMs < 0.1) return "<0.1 ms";
  return elapsedMs < 1000 ? `${elapsedMs.toFixed(elapsedMs < 10 ? 1 : 0)} ms` : `${(elapsedMs / 1000).toFixed(1)} s`;
}
