/** A time as the API gives it: in UTC, with the person's own clock. */
export interface Stamped {
  at: string;
  offsetMin: number;
}

const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
/** Beyond this, a weekday no longer says which day is meant. */
const WEEKDAY_REACH_MS = 6 * DAY_MS;

const wallClock = ({ at, offsetMin }: Stamped) => new Date(Date.parse(at) + offsetMin * MINUTE_MS);

function onTheirClock(options: Intl.DateTimeFormatOptions): (time: Stamped) => string {
  const format = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (time) => format.format(wallClock(time));
}

const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;
export const clockOf = onTheirClock(CLOCK);
export const weekdayClockOf = onTheirClock({ weekday: "short", ...CLOCK });
export const dateOf = onTheirClock({ weekday: "short", day: "numeric", month: "short", year: "numeric", ...CLOCK });

export const msBetween = (from: string, to: string) => Date.parse(to) - Date.parse(from);

/** A weekday and hour near the time asked about, and otherwise the date too. */
export function whenOf(time: Stamped, asked: Stamped | undefined): string {
  return asked && Math.abs(msBetween(time.at, asked.at)) < WEEKDAY_REACH_MS ? weekdayClockOf(time) : dateOf(time);
}

/** "25 min", "1 h 20 min", "12 days". */
export function formatSpan(spanMs: number): string {
  if (spanMs >= 2 * DAY_MS) return `${Math.round(spanMs / DAY_MS)} days`;
  const minutes = Math.round(spanMs / MINUTE_MS);
  const parts = [minutes >= 60 && `${Math.floor(minutes / 60)} h`, minutes % 60 > 0 && `${minutes % 60} min`];
  return parts.filter(Boolean).join(" ") || "under a minute";
}

/** For a datetime-local field. */
export function fieldValueOf(time: Stamped): string {
  return wallClock(time).toISOString().slice(0, 19);
}

/** ISO 8601 with the offset, so that the instant and its hour both survive a change of time zone. */
export function withOffset(time: Stamped): string {
  const offset = new Date(Math.abs(time.offsetMin) * MINUTE_MS).toISOString().slice(11, 16);
  return `${wallClock(time)
    .toISOString()
    .replace(/(\.000)?Z/, "")}${time.offsetMin < 0 ? "-" : "+"}${offset}`;
}

/**
 * A typed time for a datetime-local field. One that ends in "Z" names no clock, so it needs the user's. The server
 * alone decides what instant a local time is.
 */
export function fieldValueFor(typed: string, offsetMin: number | undefined): string {
  const [, date, clock = "00:00", zone] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+))?(.*)$/.exec(typed) ?? [];
  const at = `${date}T${clock}Z`;
  const shift = zone === "Z" ? offsetMin : 0;
  return !date || shift === undefined || Number.isNaN(Date.parse(at)) ? "" : fieldValueOf({ at, offsetMin: shift });
}

/** How long a stay lasted, as far as that was known at the time asked about. Nothing if its end is not recorded. */
export function stayOf({ at, until }: { at: string; until: string | null }, asked?: Stamped): string | undefined {
  if (!until) return undefined;
  if (asked && msBetween(asked.at, until) > 0) return `there for ${formatSpan(msBetween(at, asked.at))} so far`;
  return `stayed ${formatSpan(msBetween(at, until))}`;
}
