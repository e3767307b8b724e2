import { readFile, stat } from "node:fs/promises";
import { runInNewContext } from "node:vm";
import ICAL from "ical.js";
import { getOrCreate } from "../collections/tally.ts";
import { messageOf, WhitherError } from "../domain/errors.ts";
import { DAY_MS, formatInstant, HOUR_MS } from "../domain/time.ts";
import { MAX_NOTE_LENGTH } from "../domain/visit.ts";
import { momentOf, namedZone, type Zone } from "../domain/zones.ts";
import { systemReason } from "../output/target.ts";
import { type CalendarEvent, MAX_EVENTS } from "./schemas.ts";

const MAX_BYTES = 64_000_000;
/** The library searches for ever where a rule has no next date, as for every 30 February. */
const TIME_LIMIT_MS = 10_000;
/** A longer event, like an all-day one, says what a day is about and not where to be at a time. */
const LONGEST_MS = 18 * HOUR_MS;

export interface Span {
  fromMs: number;
  untilMs: number;
}

const wallMsOf = ({ year, month, day, hour, minute, second }: ICAL.Time) =>
  Date.UTC(year, month - 1, day, hour, minute, second);

/** A zone that a file names without defining it, as many programs do. */
class NamedTimezone extends ICAL.Timezone {
  readonly #zone: Zone;

  constructor(tzid: string) {
    super({ tzid });
    this.#zone = namedZone(tzid);
  }

  override utcOffset(time: ICAL.Time): number {
    return 60 * momentOf({ wallMs: wallMsOf(time), offset: null }, this.#zone).offsetMin;
  }
}

/** Without this the library would read a time in such a zone as if it had none. */
function registerZones(event: ICAL.Component): void {
  for (const property of event.getAllProperties()) {
    const tzid = property.getFirstParameter("tzid");
    if (tzid && !event.getTimeZoneByID(tzid) && !ICAL.TimezoneService.has(tzid)) {
      ICAL.TimezoneService.register(new NamedTimezone(tzid));
    }
  }
}

/** Each event's parent holds only the zones, since the library looks through all of it for every time that it reads. */
function componentsOf(calendar: ICAL.Component): ICAL.Component[] {
  const zones = new ICAL.Component([
    "vcalendar",
    [],
    calendar.getAllSubcomponents("vtimezone").map(({ jCal }) => jCal),
  ]);
  const events = calendar.getAllSubcomponents("vevent").map(({ jCal }) => new ICAL.Component(jCal, zones));
  for (const event of events) registerZones(event);
  return events.filter((event) => event.hasProperty("dtstart"));
}

const msOf = (time: ICAL.Time) => time.toUnixTime() * 1000;
const isFloating = (time: ICAL.Time) => time.zone === ICAL.Timezone.localTimezone;
/** A time with no zone is written with none, so that it is read on the user's clock. */
const formatTime = (time: ICAL.Time) => (isFloating(time) ? time.toString() : formatInstant(msOf(time)));

interface Occurrence {
  item: ICAL.Event;
  startDate: ICAL.Time;
  endDate: ICAL.Time;
}

/** An occurrence that was changed is an event of its own, since it may have moved into the span from anywhere. */
function* occurrencesOf(event: ICAL.Event, lastMs: number): Generator<Occurrence> {
  if (event.isRecurrenceException()) return yield { item: event, startDate: event.startDate, endDate: event.endDate };
  const dates = event.iterator();
  for (let date = dates.next(); date && msOf(date) < lastMs; date = dates.next()) {
    const occurrence = event.getOccurrenceDetails(date);
    if (occurrence.item === event || occurrence.item.recurrenceId.compare(date) !== 0) yield occurrence;
  }
}

function eventsIn(calendar: ICAL.Component, { fromMs, untilMs }: Span): CalendarEvent[] {
  const components = componentsOf(calendar);
  const changed = new Map<unknown, ICAL.Component[]>();
  for (const one of components.filter((one) => one.hasProperty("recurrence-id"))) {
    getOrCreate(changed, one.getFirstPropertyValue("uid"), () => []).push(one);
  }
  const found: CalendarEvent[] = [];
  for (const component of components) {
    const series = component.hasProperty("recurrence-id") ? undefined : component.getFirstPropertyValue("uid");
    const event = new ICAL.Event(component, { exceptions: changed.get(series) });
    for (const { item, startDate, endDate } of occurrencesOf(event, untilMs + DAY_MS)) {
      const [startMs, endMs, doubtMs] = [msOf(startDate), msOf(endDate), isFloating(startDate) ? DAY_MS : 0];
      if (endMs < fromMs - doubtMs || startMs >= untilMs + doubtMs) continue;
      const isCancelled = /^cancelled$/i.test(String(item.component.getFirstPropertyValue("status")));
      const note = [item.summary, item.location].filter(Boolean).join(", ").replace(/\s+/g, " ").trim();
      if (isCancelled || startDate.isDate || endMs - startMs > LONGEST_MS || note === "") continue;
      found.push({ at: formatTime(startDate), until: formatTime(endDate), note: note.slice(0, MAX_NOTE_LENGTH) });
      if (found.length > MAX_EVENTS) return found;
    }
  }
  return found;
}

function parseCalendars(bytes: Buffer): ICAL.Component[] {
  // A long line may be folded in the middle of a character, so it is joined before it is decoded.
  const joined = Buffer.from(bytes.toString("latin1").replace(/\r?\n[ \t]/g, ""), "latin1");
  const lines = new TextDecoder("utf-8", { fatal: true })
    .decode(joined)
    .trim()
    .split(/[\r\n]+/);
  const text = lines.map((line) => line.trimEnd()).join("\n");
  if (!/^BEGIN:VCALENDAR/i.test(text)) throw new Error("it does not start with BEGIN:VCALENDAR");
  const parsed = ICAL.parse(text);
  return (Array.isArray(parsed[0]) ? parsed : [parsed]).map((data: unknown[]) => new ICAL.Component(data));
}

/**
 * The events of an iCalendar file around a span, with their title and location as the note. Cancelled and all-day
 * events are left out.
 *
 * @example
 * const fromMs = Date.now();
 * const events = await readCalendar("work.ics", { fromMs, untilMs: fromMs + 86_400_000 });
 * await whither.forecast({ user: "me", from: new Date(fromMs).toISOString(), events });
 */
export async function readCalendar(path: string, span: Span): Promise<CalendarEvent[]> {
  let events: CalendarEvent[];
  try {
    if ((await stat(path)).size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / 1e6} MB`);
    const bytes = await readFile(path);
    const read = () => parseCalendars(bytes).flatMap((calendar) => eventsIn(calendar, span));
    events = runInNewContext("read()", { read }, { timeout: TIME_LIMIT_MS });
  } catch (cause) {
    const isEndless = (cause as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    const reason = isEndless
      ? "a repeating event has too many dates, or no next one"
      : (systemReason(cause) ?? messageOf(cause));
    const remedy = "Give an iCalendar (.ics) file in UTF-8, as a calendar program exports it.";
    throw new WhitherError("invalid-file", `The calendar ${path} could not be read: ${reason}.`, remedy, { cause });
  }
  if (events.length <= MAX_EVENTS) return events;
  const cause = `${path} has more than ${MAX_EVENTS} events in these hours.`;
  throw new WhitherError("limit-exceeded", cause, "Forecast fewer hours, or give one person's calendar.");
}
