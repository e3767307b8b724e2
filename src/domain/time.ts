import { z } from "zod";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
export const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"] as const;

/** An instant, with the minutes east of UTC that the person's clock showed. */
export interface Moment {
  atMs: number;
  offsetMin: number;
}

/** Days since 1970-01-01 on the local calendar. */
export function localDay({ atMs, offsetMin }: Moment): number {
  return Math.floor((atMs + offsetMin * MINUTE_MS) / DAY_MS);
}

/** Local time of day, in [0, 24). */
export function localHour(moment: Moment): number {
  return (moment.atMs + moment.offsetMin * MINUTE_MS - localDay(moment) * DAY_MS) / HOUR_MS;
}

/** 0 is Monday. */
export function weekdayOf(day: number): number {
  return (((day + 3) % 7) + 7) % 7;
}

export function isWeekend(day: number): boolean {
  return weekdayOf(day) >= 5;
}

/** Hours between two times of day, the short way round the clock. */
export function hoursApart(first: number, second: number): number {
  const apart = Math.abs(first - second);
  return apart > 12 ? 24 - apart : apart;
}

/** ISO 8601 in UTC, with milliseconds only when there are any. */
export function formatInstant(atMs: number): string {
  return new Date(atMs).toISOString().replace(".000Z", "Z");
}

/** The local clock with its offset, as in 2012-04-03T14:00:09-04:00. */
export function formatLocal({ atMs, offsetMin }: Moment): string {
  const offset = formatInstant(Math.abs(offsetMin) * MINUTE_MS).slice(11, 16);
  return formatInstant(atMs + offsetMin * MINUTE_MS).replace("Z", `${offsetMin < 0 ? "-" : "+"}${offset}`);
}

/** "08:30" for 8.5. */
export function formatHour(hour: number): string {
  return new Date(Math.round(hour * HOUR_MS)).toISOString().slice(11, 16);
}

/** "Friday 08:29". */
export function formatClock(moment: Moment): string {
  return `${WEEKDAYS[weekdayOf(localDay(moment))]} ${formatHour(localHour(moment))}`;
}

const ISO_PARTS =
  /^(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,3})\d*)?)?)?(?:Z|([+-])([01]\d|2[0-3]):?([0-5]\d)?)?$/;

/** A time as typed. Without an offset `wallMs` is a clock reading, and a zone must place it. */
export interface TypedTime {
  wallMs: number;
  /** "utc" fixes the instant and says nothing of the local clock. */
  offset: number | "utc" | null;
}

export function readTime(text: string): TypedTime | undefined {
  const parts = ISO_PARTS.exec(text.trim());
  if (!parts) return undefined;
  const [whole, year, month, day, hour = 0, minute = 0, second = 0, fraction = "", sign, hours, minutes = 0] = parts;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCDate() !== Number(day)) return undefined;
  const wallMs = date.setUTCHours(Number(hour), Number(minute), Number(second), Number(fraction.padEnd(3, "0")));
  if (!sign) return { wallMs, offset: whole.endsWith("Z") ? "utc" : null };
  const offsetMin = (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  return { wallMs, offset: offsetMin === 0 ? "utc" : offsetMin };
}

const UNREADABLE = "expected a real time such as 2012-12-21T08:30 (local) or 2012-12-21T13:30:00Z";

export const timeSchema = z.string().refine((text) => readTime(text) !== undefined, UNREADABLE);

export const LATEST_VISIT_MS = Date.UTC(2100, 0, 1);

/** Other times are typing mistakes, or a clock or a field that was never set. */
export function isVisitTime({ wallMs }: TypedTime): boolean {
  return wallMs >= 2 * DAY_MS && wallMs < LATEST_VISIT_MS;
}

/** A day's grace allows for a wrong clock or zone. */
export function isFuture(atMs: number, nowMs: number): boolean {
  return atMs > nowMs + DAY_MS;
}

export const visitTimeSchema = z.string().superRefine((text, context) => {
  const time = readTime(text);
  if (time && isVisitTime(time)) return;
  context.addIssue({ code: "custom", message: time ? "expected a time between 1970 and 2100" : UNREADABLE });
});
