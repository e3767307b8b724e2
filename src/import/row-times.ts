import { DAY_MS, formatInstant, HOUR_MS, MINUTE_MS, type TypedTime, weekdayOf } from "../domain/time.ts";
import { CLOCK_ONLY, isCount, joinedTime, readTimeCell } from "./cells/times.ts";
import { isMissingNumber, typedNumber } from "./cells/values.ts";
import { type Columns, mostlyIn } from "./columns.ts";
import { settleDateOrder } from "./date-order.ts";
import { simplified } from "./header-names.ts";
import type { KnownFormat } from "./known-formats.ts";
import type { DateOrder, Settings } from "./options.ts";
import { cellAt } from "./place-cells.ts";
import { BadRow, badFile, quoted } from "./refusals.ts";
import type { Table } from "./table.ts";

/** How a table tells when its rows begin and end. Both readers throw a BadRow for a cell that is no time. */
export interface Times {
  start(row: string[]): TypedTime;
  /** A time, or ms since the start. Null where the row gives no end. */
  end(row: string[], start: TypedTime): TypedTime | number | null;
  dateOrder: DateOrder | undefined;
  /** As the option of that name, where the user, the header or the format says. */
  clock: Settings["clock"];
  /** The date of day 0, if the table counts days. */
  dayZero: string | undefined;
}

/** A Monday, with no change of clocks for two months in most zones. */
export const ASSUMED_DAY_ZERO = "2018-01-01";

const UNITS: [RegExp, number][] = [
  [/(min|minute)s?(ofday|spent)?$/, MINUTE_MS],
  [/(ms|millis)$/, 1],
  [/(h|hrs?|hours?)$/, HOUR_MS],
  [/(s|sec)$/, 1000],
];
/** The ms in the unit that a header such as "duration (min)" ends with. */
export const unitOf = (title: string) => UNITS.find(([unit]) => unit.test(simplified(title)))?.[1];

function clockOf(title: string, header: string[]): Settings["clock"] {
  // Swarm's times are UTC, also when its check-ins have been turned into a table.
  if (/utc|gmt/i.test(title) && !/(utc|gmt) ?[+-]\d/i.test(title)) return "utc";
  if (title.trim() === "createdAt" && header.includes("timeZoneOffset")) return "utc";
  return /local/i.test(title) ? "local" : undefined;
}

function durationMs(cell: string, unitMs: number | undefined): number | null {
  const [spelled, days = 0, hours, minutes, seconds = 0] =
    /^(?:(\d+) days?,? )?(\d+):(\d\d)(?::([\d.]+))?$/.exec(cell.trim()) ?? [];
  if (!spelled) return unitMs === undefined ? null : Math.round(typedNumber(cell) * unitMs);
  return Number(days) * DAY_MS + Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000;
}

/** A clock reading alone is on the day of `earlier`, or past the midnight after it. */
function clockAfter(earlier: TypedTime, clock: string): TypedTime {
  const time = readTimeCell(joinedTime(formatInstant(earlier.wallMs).slice(0, 10), clock), undefined);
  return { wallMs: time.wallMs + (time.wallMs < earlier.wallMs ? DAY_MS : 0), offset: time.offset ?? earlier.offset };
}

export async function timesOf(
  table: Table,
  sample: string[][],
  columns: Columns,
  settings: Settings,
  known: KnownFormat | undefined,
): Promise<Times> {
  const { name, header } = table;
  const holds = (at: number | undefined, test: (cell: string) => boolean) =>
    at !== undefined && mostlyIn(sample, at, test);
  const [year, month] = ["year", "month"].map((title) => header.findIndex((other) => simplified(other) === title)) as [
    number,
    number,
  ];
  const numbersDays = holds(columns.date, isCount);
  const dayZero = numbersDays && Math.max(year, month) < 0 ? (settings.dayZero ?? ASSUMED_DAY_ZERO) : undefined;
  const firstDay = Date.parse(dayZero ?? "") / DAY_MS;

  /** The text of a date that is given by numbers. Where there are weekdays, they move each user's day 0 to fit. */
  function dateOf(row: string[], at: number): string {
    if (!isCount(cellAt(row, at))) return cellAt(row, at);
    if (dayZero === undefined) return [year, month, at].map((part) => typedNumber(cellAt(row, part))).join("-");
    const weekday = typedNumber(cellAt(row, columns.weekday));
    const shift = (weekday - weekdayOf(firstDay + typedNumber(cellAt(row, columns.date))) + 7) % 7 || 0;
    return formatInstant((firstDay + shift + typedNumber(cellAt(row, at))) * DAY_MS).slice(0, 10);
  }

  function textReader(date: number | undefined, time: number | undefined): (row: string[]) => string {
    if (date === undefined) return (row) => cellAt(row, time);
    const dayOf = numbersDays ? (row: string[]) => dateOf(row, date) : (row: string[]) => cellAt(row, date);
    // A spreadsheet writes midnight as 0, which needs no unit.
    const unitMs = known?.slotMinutes ? known.slotMinutes * MINUTE_MS : unitOf(cellAt(header, time));
    if (!holds(time, (cell) => isCount(cell) && (unitMs !== undefined || typedNumber(cell) > 0))) {
      return (row) => joinedTime(dayOf(row), cellAt(row, time));
    }
    if (unitMs === undefined) {
      const cause = `The times of day under ${quoted(header[time!]!)} in ${name} are numbers with no unit.`;
      throw badFile(cause, 'Rename that column "minute" or "hour", or write its cells as 08:30.');
    }
    const hour = unitMs === MINUTE_MS ? header.findIndex((title) => simplified(title) === "hour") : -1;
    return (row) => {
      const ms = typedNumber(cellAt(row, time)) * unitMs + (hour < 0 ? 0 : typedNumber(cellAt(row, hour)) * HOUR_MS);
      if (!(ms >= 0 && ms <= DAY_MS)) throw new BadRow(`${quoted(cellAt(row, time))} is not a time of day`);
      return joinedTime(dayOf(row), ms < DAY_MS ? formatInstant(ms).slice(11, 19) : "24:00");
    };
  }

  const startText = textReader(columns.date, columns.time);
  const dateOrder = settings.dateOrder ?? (numbersDays ? undefined : await settleDateOrder(table, sample, startText));
  function timeReader(text: (row: string[]) => string, at: number | undefined) {
    const clock = settings.clock ?? clockOf(cellAt(header, at), header) ?? known?.clock;
    const read = (row: string[]): TypedTime => {
      const time = readTimeCell(text(row), dateOrder);
      if (clock === "utc" && time.offset === null) time.offset = "utc";
      if (clock === "local" && time.offset === "utc") time.offset = null;
      return time;
    };
    return { read, clock };
  }

  const { read: start, clock } = timeReader(startText, columns.time);
  const { read: departure } = timeReader(textReader(columns.date, columns.departure), columns.departure);
  const endDate = columns.untilDate ?? (holds(columns.until, isCount) ? columns.date : undefined);
  const ownClock = clockOf(cellAt(header, columns.until), header);
  const { read: until } = timeReader(textReader(endDate, columns.until), ownClock ? columns.until : columns.time);
  const unitMs = unitOf(cellAt(header, columns.duration));
  return {
    start(row) {
      const isClock = columns.departure !== undefined && CLOCK_ONLY.test(cellAt(row, columns.time));
      return isClock && !isMissingNumber(cellAt(row, columns.departure))
        ? clockAfter(departure(row), cellAt(row, columns.time))
        : start(row);
    },
    end(row, from) {
      const cell = cellAt(row, columns.until ?? columns.duration);
      if (isMissingNumber(cell)) return null;
      if (columns.until === undefined) return durationMs(cell, unitMs);
      return endDate === undefined && CLOCK_ONLY.test(cell) ? clockAfter(from, cell) : until(row);
    },
    dateOrder,
    clock,
    dayZero,
  };
}
