import { DAY_MS, HOUR_MS, isVisitTime, LATEST_VISIT_MS, MINUTE_MS, type TypedTime } from "../../domain/time.ts";
import { namedZone, type Zone } from "../../domain/zones.ts";
import { type DateOrder, isZoneName } from "../options.ts";
import { BadRow, quoted } from "../refusals.ts";
import { type DayReadings, readDay } from "./dates.ts";
import { remembering } from "./remembering.ts";
import { isMissingNumber, THOUSANDS, typedNumber, ungrouped } from "./values.ts";

/** Only abbreviations that mean one thing. CST, IST and BST each mean several. */
const ZONE_HOURS: Record<string, number> = {
  ...{
    Z: 0,
    UTC: 0,
    GMT: 0,
    WET: 0,
    WEST: 1,
    CET: 1,
    CEST: 2,
    EET: 2,
    EEST: 3,
    MSK: 3,
    SGT: 8,
    HKT: 8,
    JST: 9,
    KST: 9,
  },
  ...{
    AEST: 10,
    AEDT: 11,
    NZST: 12,
    NZDT: 13,
    EDT: -4,
    EST: -5,
    CDT: -5,
    MDT: -6,
    MST: -7,
    PDT: -7,
    PST: -8,
    HST: -10,
  },
};
const MAX_OFFSET_MIN = 14 * 60;

/** Minutes east of UTC, from "+05:30", "-0400", "UTC+2" or "PDT". */
function offsetOf(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^\(?(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?::00)?\)?$/i.exec(text) ?? [];
  const offsetMin = sign
    ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes))
    : ZONE_HOURS[text.toUpperCase()]! * 60;
  return Math.abs(offsetMin) <= MAX_OFFSET_MIN ? offsetMin || 0 : undefined;
}

/** An offset column: a zone's name, a signed clock, or a number whose size tells hours, minutes, seconds or ms. */
export function readOffset(cell: string): Zone | null {
  if (isMissingNumber(cell)) return null;
  const text = cell.trim().replace(/^'/, "").replace("−", "-");
  if (text.includes("/") && isZoneName(text)) return namedZone(text);
  const number = /^[+-][01]\d[034][05]$/.test(text) ? Number.NaN : typedNumber(text);
  const minutes = [number * 60, number, number / 60, number / MINUTE_MS].find((one) => Math.abs(one) <= MAX_OFFSET_MIN);
  const offsetMin = Number.isNaN(number) ? offsetOf(text.replace(/^(?=\d)/, "+")) : minutes;
  if (offsetMin === undefined || offsetMin % 15 !== 0) throw new BadRow(`${quoted(cell)} is not an offset from UTC`);
  return () => offsetMin || 0;
}

// Both give: date, hour, minute, second, fraction, am or pm, zone, and the rest of the date.
const ISO = /^(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d):(\d\d)(\.\d+)?()(Z|[+-]\d\d:\d\d|)()$/;
const TYPED =
  /^(.*?)(?:T|(?<![\d:]))(\d\d?)(?::(\d\d)(?::(\d\d)([.,]\d+)?)?|(?= ?[ap]\.?m\b)) ?(?:([ap])\.? ?m\b\.?)? ?((?:UTC|GMT)? ?[+-]\d[\d:]*|(?:Z|UTC|[A-Z]{2,3}T|MSK)\b|)(.*)$/i;

function partsOf(cell: string): (string | undefined)[] {
  const iso = ISO.exec(cell);
  if (iso) return iso;
  const text = cell
    .slice(0, 100)
    .normalize("NFKC")
    .replace("−", "-")
    .replace(/\s+/g, " ")
    // A zone's long name after its offset adds nothing.
    .replace(/(?<=[+-]\d\d:?\d\d|Z) ?(\(.*\)|\[.*\]|[A-Z]{3,4}$)| Uhr\b/g, "")
    .trim()
    .replace(
      /^(\d{4})(\d\d)(\d\d)[T _]?(\d\d)(\d\d)(\d\d)?(?=$|[Z+-])/,
      (_, y, m, d, h, min, s = "00") => `${y}-${m}-${d} ${h}:${min}:${s}`,
    )
    .replace(/(?<=\d{2}.* )(\d\d?)[.h](\d\d)(?:\.(\d\d))?(?= ?[ap]m$|$)/i, (_, h, min, s = "00") => `${h}:${min}:${s}`);
  return TYPED.exec(text) ?? [text, text];
}

const dayReadings = remembering(readDay);
const zoneOffset = remembering(offsetOf);

/** What the date in a time could mean, and its text. Nothing for a time that is a plain number. */
export function dateIn(cell: string): { text: string; readings: DayReadings } {
  const [, before = "", , , , , , , after] = partsOf(cell);
  const text = after ? `${before} ${after}` : before;
  return { text, readings: dayReadings(text) };
}

const SERIAL_EPOCH_MS = Date.UTC(1899, 11, 30);

/** A spreadsheet's count of days, or seconds, ms, µs or ns since 1970. The ranges of real dates do not overlap. */
function numericTime(number: number): TypedTime | undefined {
  if (number > 25_571 && number < 73_051) {
    return { wallMs: SERIAL_EPOCH_MS + Math.round(number * 86_400) * 1000, offset: null };
  }
  const atMs = [number * 1000, number, number / 1e3, number / 1e6].find((one) => one >= 3e11 && one < LATEST_VISIT_MS);
  return atMs === undefined ? undefined : { wallMs: Math.round(atMs), offset: "utc" };
}

function spelledTime(cell: string, order: DateOrder | undefined): TypedTime | undefined {
  const [, before = "", hours = 0, minutes = 0, seconds = 0, fraction, half, zone, after] = partsOf(cell);
  const readings = dayReadings(after ? `${before} ${after}` : before);
  if (!order && (readings.dmy ?? readings.mdy) !== undefined) {
    throw new BadRow(`the day and month of ${quoted(cell)} need --date-order dmy or mdy`);
  }
  const dayMs = readings.any ?? (order && readings[order]);
  const offsetMin = zone ? zoneOffset(zone.trim()) : null;
  if (offsetMin === undefined) throw new BadRow(`the zone in ${quoted(cell)} is not clear (write it as +02:00)`);
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const ms = fraction ? Number(fraction.slice(1, 4).padEnd(3, "0")) : 0;
  const clockMs = hour * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000 + ms;
  const real = clockMs <= DAY_MS && Number(minutes) < 60 && Number(seconds) <= 60 && !(half && Number(hours) > 12);
  return dayMs === undefined || !real
    ? undefined
    : { wallMs: dayMs + clockMs, offset: offsetMin === 0 ? "utc" : offsetMin };
}

/** Digits that spell a date, such as 20120403 or 201204031800, and not a count of seconds. */
const PACKED_DATE = /^(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?$/;
const ROUNDED = /^\d[.,]\d{0,7}E\+\d+$/;

const countIn = (text: string) => typedNumber(text.length > 10 && THOUSANDS.test(text) ? ungrouped(text) : text);

const PLAIN = /^\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(Z|\+00:00)?$/;
let lastDay = { text: "-", dayMs: Number.NaN };

/** The commonest spelling, on the same day as the time before it, is nearly every row of a track. */
function plainTime(cell: string): TypedTime | undefined {
  if (!PLAIN.test(cell)) return undefined;
  if (!cell.startsWith(lastDay.text)) {
    const text = cell.slice(0, 10);
    lastDay = { text, dayMs: dayReadings(text).any ?? Number.NaN };
  }
  const pair = (at: number) => cell.charCodeAt(at) * 10 + cell.charCodeAt(at + 1) - 11 * 48;
  const wallMs = lastDay.dayMs + pair(11) * HOUR_MS + pair(14) * MINUTE_MS + pair(17) * 1000;
  return { wallMs, offset: cell.length > 19 ? "utc" : null };
}

export function readTimeCell(cell: string, order: DateOrder | undefined): TypedTime {
  const plain = plainTime(cell);
  if (plain && isVisitTime(plain)) return plain;
  const number = cell.includes(":") || PACKED_DATE.test(cell.trim()) ? Number.NaN : countIn(cell.trim());
  if (number > 1e6 && ROUNDED.test(cell.trim())) {
    throw new BadRow(`the time ${quoted(cell)} was rounded by a spreadsheet (save that column as text)`);
  }
  const time = Number.isNaN(number) ? spelledTime(cell, order) : numericTime(number);
  if (time && isVisitTime(time)) return time;
  throw new BadRow(
    isMissingNumber(cell)
      ? "the time is missing"
      : `the time ${quoted(cell)} is not a real date and time between 1970 and 2100`,
  );
}

export const CLOCK_ONLY = /^\s*(\d\d?[:.h]\d\d(?!\.\d{4})[^/]{0,16}|\d\d? ?[ap]m|0?[.,]\d+)$/i;

/** A number of days, minutes or slots, too small to be a date. */
export const isCount = (cell: string) => /^\s*\d{1,4}([.,]0+)?\s*$/.test(cell);

/** Whether a cell is a date or a time under some order of day and month. */
export function looksLikeTime(cell: string): boolean {
  const number = countIn(cell.trim());
  return Number.isNaN(number) ? Object.values(dateIn(cell).readings).some(Boolean) : numericTime(number) !== undefined;
}

/** One time from a date column and a clock column. Spreadsheets may give either as a number of days. */
export function joinedTime(date: string, clock: string): string {
  if (date.length === 10 && date[4] === "-" && clock.length === 8 && clock[2] === ":") return `${date} ${clock}`;
  const [days, fraction] = [typedNumber(date), typedNumber(clock)];
  if (isMissingNumber(date) || isMissingNumber(clock)) return "";
  const day = days < 1e5 ? new Date(SERIAL_EPOCH_MS + Math.floor(days) * DAY_MS).toJSON()?.slice(0, 10) : date;
  const time =
    fraction >= 0 && fraction < 1 ? new Date(Math.round(fraction * 86_400) * 1000).toJSON().slice(11, 19) : clock;
  return `${day?.trim().replace(/[T ]00:00(:00)?(\.0+)?$/, "")} ${time.trim()}`;
}
