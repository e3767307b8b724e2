import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCalendar } from "../../src/forecast/calendar.ts";
import { scratchFolder } from "../support/scratch.ts";

/** New York's clocks go forward on its Sunday. */
const WEEK = { fromMs: Date.parse("2024-03-08"), untilMs: Date.parse("2024-03-15") };
const event = (uid, ...lines) => ["BEGIN:VEVENT", `UID:${uid}`, ...lines, "END:VEVENT"];

function read(...lines) {
  const path = join(scratchFolder(), "calendar.ics");
  writeFileSync(path, `\uFEFF${["BEGIN:VCALENDAR", "VERSION:2.0", ...lines.flat(), "END:VCALENDAR", ""].join("\r\n")}`);
  return readCalendar(path, WEEK);
}
const startsIn = async (...lines) => (await read(...lines)).map(({ at, note }) => `${at} ${note}`).sort();

test("an event's title and location are its note, and a time with no zone stays local", async () => {
  const text = ["SUMMARY:PT w/ Sam\\, leg", "  day", "LOCATION:Café Gym\\n1 Main St"];
  expect(await read(event("a", "DTSTART:20240308T180000", "DURATION:PT45M", ...text))).toEqual([
    { at: "2024-03-08T18:00:00", until: "2024-03-08T18:45:00", note: "PT w/ Sam, leg day, Café Gym 1 Main St" },
  ]);
});

test("a line may be folded inside a character, or end in spaces", async () => {
  const path = join(scratchFolder(), "calendar.ics");
  const lines = [
    "BEGIN:VCALENDAR",
    ...event("a", "DTSTART:20240308T180000Z ", "SUMMARY:Caf\xc3", " \xa9"),
    "END:VCALENDAR",
  ];
  writeFileSync(path, lines.join("\n"), "latin1");
  expect(await readCalendar(path, WEEK)).toMatchObject([{ at: "2024-03-08T18:00:00Z", note: "Café" }]);
});

test("a series keeps its local hour, loses its excluded dates and follows its changed ones", async () => {
  const local = (name, time) => `${name};TZID=America/New_York:2024${time}00`;
  const series = [local("DTSTART", "0101T0900"), "RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"];
  expect(
    await startsIn(
      event("a", ...series, local("EXDATE", "0312T0900"), "SUMMARY:Swim"),
      event(
        "a",
        local("RECURRENCE-ID", "0313T0900"),
        local("DTSTART", "0313T0900"),
        "STATUS:CANCELLED",
        "SUMMARY:Swim",
      ),
      event("a", local("RECURRENCE-ID", "0314T0900"), local("DTSTART", "0420T0900"), "SUMMARY:Moved out"),
      event("a", local("RECURRENCE-ID", "0501T0900"), local("DTSTART", "0309T1000"), "SUMMARY:Moved in"),
      event("b", local("DTSTART", "0306T0900"), "RRULE:FREQ=WEEKLY", "SUMMARY:Another series"),
    ),
  ).toEqual([
    "2024-03-08T14:00:00Z Swim",
    "2024-03-09T15:00:00Z Moved in",
    "2024-03-11T13:00:00Z Swim",
    "2024-03-13T13:00:00Z Another series",
  ]);
});

test("a zone that the file defines is used under any name, and an unknown one is refused", async () => {
  const rules = ["BEGIN:STANDARD", "DTSTART:16010101T000000", "TZOFFSETFROM:+0900", "TZOFFSETTO:+0900", "END:STANDARD"];
  const zone = ["BEGIN:VTIMEZONE", "TZID:Tokyo Standard Time", ...rules, "END:VTIMEZONE"];
  const lunch = event("a", "DTSTART;TZID=Tokyo Standard Time:20240311T120000", "SUMMARY:昼食");
  expect(await startsIn(zone, lunch)).toEqual(["2024-03-11T03:00:00Z 昼食"]);
  await expect(read(lunch)).rejects.toThrow(/could not be read.*Tokyo Standard Time/);
});

test("what names no time or lies outside the span is left out", async () => {
  expect(
    await read(
      event("a", "DTSTART;VALUE=DATE:20240311", "SUMMARY:Birthday"),
      event("b", "DTSTART:20240311T090000Z", "DTEND:20240314T170000Z", "SUMMARY:Conference"),
      event("c", "DTSTART:20240311T090000Z"),
      event("d", "DTSTART:20240315T000000Z", "SUMMARY:Too late"),
    ),
  ).toEqual([]);
});

test("too many events, and a file that is no calendar, are refused", async () => {
  const everyMinute = event("a", "DTSTART:20240308T000000Z", "RRULE:FREQ=MINUTELY", "SUMMARY:Tick");
  await expect(read(everyMinute)).rejects.toThrow("more than 200 events");
  await expect(readCalendar("package.json", WEEK)).rejects.toThrow("does not start with BEGIN:VCALENDAR");
});
