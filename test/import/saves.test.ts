import { gzipSync } from "node:zlib";
import fc from "fast-check";
import iconv from "iconv-lite";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { WhitherError } from "../../src/domain/errors.ts";
import { readTimeCell } from "../../src/import/cells/times.ts";
import { briefs, imported } from "./reading.ts";

const RUNS = { seed: 6, numRuns: 100 };
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** Each writes a visit's time. All but the last two give the clock in Chicago. */
const SPELLINGS = [
  ({ y, m, d, clock }) => `${y}-${m}-${d} ${clock}`,
  ({ y, m, d, clock }) => `${y}/${m}/${d} ${clock}`,
  ({ y, m, d, clock }) => `${d}/${m}/${y} ${clock}`,
  ({ y, m, d, clock }) => `${d}.${m}.${y.slice(2)} ${clock}`,
  ({ y, m, d, clock, hour }) => `${+m}/${+d}/${y} ${hour % 12 || 12}${clock.slice(2)} ${hour < 12 ? "AM" : "PM"}`,
  ({ y, m, d, clock }) => `${+d} ${MONTHS[m - 1]} ${y}, ${clock}`,
  ({ y, m, d, clock }) => `${y}-${m}-${d}T${clock}-05:00`,
  ({ wallMs }) => wallMs / 86_400_000 + 25_569,
  ({ atMs }) => atMs / 1000,
  ({ atMs }) => atMs,
];

function spell(spelling, atMs) {
  const wallMs = atMs - 5 * 3_600_000;
  const [y, m, d, clock] = new Date(wallMs).toJSON().split(/[-T.]/);
  return SPELLINGS[spelling]({ y, m, d, clock, hour: +clock.slice(0, 2), wallMs, atMs });
}

const word = fc.constantFrom("Café", "Bar, Pub", 'The "Old" Inn', "a;b", "Joe's", "Bäckerei Müller", "x|y", "12");
const degrees = (from) => fc.integer({ min: 1, max: 99_999 }).map((part) => (from * 1e6 + part) / 1e6);
const visits = fc
  .array(
    fc.record({
      user: fc.constantFrom("007", "ana", "12"),
      place: word,
      lat: degrees(41.8),
      lon: degrees(-87.8),
      category: word,
    }),
    { minLength: 1, maxLength: 6 },
  )
  // The first is on the 20th, which settles the order of day and month.
  .map((list) =>
    list.map((one, at) => ({
      ...one,
      atMs: Date.UTC(2012, 3, 20) + at * 1_234_567_000,
      offsetMin: -300,
      untilMs: null,
      name: null,
      trip: null,
    })),
  );

const saves = fc.record({
  header: fc.constantFrom(
    ["user", "place", "time", "lat", "lon", "category"],
    ["User ID", "Venue ID", "Check-in Time", "Latitude (°N)", "Longitude (°E)", "Venue Category"],
    ["PERSON ", " POI_ID", "TIMESTAMP", "LAT", "LNG", "TYPE"],
    ["Benutzer", "Ort", "Zeitpunkt", "Breitengrad", "Längengrad", "Kategorie"],
  ),
  order: fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 6 }),
  spelling: fc.nat(SPELLINGS.length - 1),
  delimiter: fc.constantFrom(",", ";", "\t", "|", ", "),
  newline: fc.constantFrom("\n", "\r\n", "\r"),
  quotes: fc.boolean(),
  decimalComma: fc.boolean(),
  above: fc.constantFrom([], [["Visits by place, April"], [""]], [["# Exported: 2020-01-08"], ["User", "ana"]]),
  below: fc.constantFrom([], [[""], ["", "", "", "", "", ""]], [["Total", "", "", "", "", ""]]),
  encoding: fc.constantFrom(["utf8", false], ["utf8", true], ["utf16le", true], ["windows-1252", false]),
  gzip: fc.boolean(),
});

test("however a table is saved, it gives the same visits", async () => {
  const property = fc.asyncProperty(visits, saves, async (expected, save) => {
    const number = (value) => (save.decimalComma ? String(value).replace(".", ",") : String(value));
    const time = (atMs) => [spell(save.spelling, atMs)].map((one) => (typeof one === "number" ? number(one) : one))[0];
    const cells = expected.map((one) => [
      one.user,
      one.place,
      time(one.atMs),
      number(one.lat),
      number(one.lon),
      one.category,
    ]);
    const table = [save.header, ...cells].map((row) => save.order.map((at) => row[at]));
    const quotes = (cell) => save.quotes || cell.includes(save.delimiter[0]);
    const text = Papa.unparse([...save.above, ...table, ...save.below], { ...save, header: false, quotes });
    const bytes = iconv.encode(text, save.encoding[0], { addBOM: save.encoding[1] });
    expect((await imported(save.gzip ? gzipSync(bytes) : bytes)).visits).toEqual(expected);
  });
  await fc.assert(property, RUNS);
});

test("a damaged file is imported or refused with a message, and never crashes the reader", async () => {
  const record = { user: "a", place: "p", time: "2012-04-03 18:00", lat: 40.7, lon: -74.1 };
  const csv = `${Object.keys(record)}\n${Object.values(record)}\n${Object.values(record)}\n`;
  const swarm = { items: [{ type: "checkin", createdAt: 1496001790, timeZoneOffset: 0, venue: { id: "v" } }] };
  const files = [
    csv,
    JSON.stringify([record, record]),
    `${JSON.stringify(record)}\n`.repeat(2),
    JSON.stringify(swarm),
    gzipSync(csv),
  ];
  const scrap = fc.constantFrom(...'",;\n\r\t{}[]:-0.9eZ\u0000ÿ', "null", "[]", "");
  const edits = fc.array(fc.tuple(fc.nat(200), fc.nat(12), scrap), { minLength: 1, maxLength: 3 });
  const damaged = fc.tuple(fc.constantFrom(...files), edits).map(([file, changes]) => {
    const splice = (text, [at, length, put]) =>
      text.slice(0, at % text.length) + put + text.slice((at % text.length) + length);
    return Buffer.from(changes.reduce(splice, Buffer.from(file).toString("latin1")), "latin1");
  });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, "x", 1_500_000_000),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(
        fc.constantFrom("time", "user", "place", "items", "data", "columns", "visit", "timelineObjects"),
        tie("value"),
      ),
    ),
  }));
  const property = fc.asyncProperty(
    fc.oneof(
      damaged,
      value.map((one) => JSON.stringify(one)),
    ),
    async (content) => {
      const outcome = await imported(content).catch((error) => error);
      if (outcome instanceof Error && !(outcome instanceof WhitherError)) throw outcome;
      for (const { atMs, lat } of outcome.visits ?? [])
        expect(Number.isInteger(atMs) && Math.abs(lat) <= 90).toBe(true);
    },
  );
  await fc.assert(property, { ...RUNS, numRuns: 300 });
});

test.each([
  ["Tuesday, April 3rd, 2012 at 6:05 pm", "2012-04-03T18:05:00.000Z", null],
  ["03-Apr-12 18:05", "2012-04-03T18:05:00.000Z", null],
  ["Sept 3, 2012 12:05 a.m.", "2012-09-03T00:05:00.000Z", null],
  ["3 Apr 2012 6 PM", "2012-04-03T18:00:00.000Z", null],
  ["3. März 2012 um 18:05 Uhr", "2012-03-03T18:05:00.000Z", null],
  ["3 févr. 2012 à 18h05", "2012-02-03T18:05:00.000Z", null],
  ["3 de abril de 2012 18.05", "2012-04-03T18:05:00.000Z", null],
  ["2012年4月3日 18:05", "2012-04-03T18:05:00.000Z", null],
  ["18:05 2012.04.03", "2012-04-03T18:05:00.000Z", null],
  ["2012-04-03", "2012-04-03T00:00:00.000Z", null],
  ["20120403180509", "2012-04-03T18:05:09.000Z", null],
  ["20120403T180509Z", "2012-04-03T18:05:09.000Z", "utc"],
  ["2012-04-03 18:05:09.123456 UTC", "2012-04-03T18:05:09.123Z", "utc"],
  ["2012-04-03 18:05:09+02", "2012-04-03T18:05:09.000Z", 120],
  ["2012-04-03 18:05:09 -0700 PDT", "2012-04-03T18:05:09.000Z", -420],
  ["2012-04-03T18:05+05:30[Asia/Kolkata]", "2012-04-03T18:05:00.000Z", 330],
  ["Tue, 03 Apr 2012 18:05:09 GMT", "2012-04-03T18:05:09.000Z", "utc"],
  ["Tue Apr 03 2012 18:05:09 GMT-0400 (Eastern Daylight Time)", "2012-04-03T18:05:09.000Z", -240],
  ["Tue Apr  3 18:05:09 EDT 2012", "2012-04-03T18:05:09.000Z", -240],
  ["1333476309.5", "2012-04-03T18:05:09.500Z", "utc"],
  ["1,333,476,309", "2012-04-03T18:05:09.000Z", "utc"],
  ["1333476309000000000", "2012-04-03T18:05:09.000Z", "utc"],
])("reads the time %s", (cell, wall, offset) => {
  expect(readTimeCell(cell, undefined)).toEqual({ wallMs: Date.parse(wall), offset });
});

test.each([
  "2012-02-30 10:00",
  "2012-04-03 25:00",
  "2012-04-03 10:61",
  "2012-04-03 13:00 pm",
  "2012-04-03 18:0",
  "2012-04-03 10:00 CST",
  "2012-04-03 10:00 junk",
  "9999-12-31",
  "1970-01-01 00:00",
  "0",
  "12",
  "18:05",
  "April 2012",
  "1.33348E+12",
])("rejects the time %s", (cell) => expect(() => readTimeCell(cell, "dmy")).toThrow());

test.each([
  ["-240", -240],
  ["5.5", 330],
  ["+0530", 330],
  ["-04:00", -240],
  ["UTC+2", 120],
  ["32400", 540],
  ["0", 0],
  ["Europe/Paris", 120],
])("reads the offset %s", async (cell, offsetMin) => {
  expect(await briefs(`user,place,time,timezone\na,p,2012-04-03 18:00,${cell}`)).toEqual([
    `a p 2012-04-03T18:00 ${offsetMin}`,
  ]);
});

test("local time comes from the offset, else --tz, else the coordinates", async () => {
  const file =
    "user,place,time,offset,lat,lon\na,p,2012-04-03T12:00:00Z,-180,40.7,-74\na,q,2012-04-03T13:00:00Z,,40.7,-74";
  expect(await briefs(file)).toEqual(["a p 2012-04-03T09:00 -180", "a q 2012-04-03T09:00 -240"]);
  expect(await briefs(file, { tz: "Asia/Tokyo" })).toEqual(["a p 2012-04-03T09:00 -180", "a q 2012-04-03T22:00 540"]);
  expect(await briefs("user,place,time,lat,lon\na,p,2012-04-03 12:00,40.7,-74", { clock: "utc" })).toEqual([
    "a p 2012-04-03T08:00 -240",
  ]);
});

test("a date far down the file settles the order, and a date and a clock may stand apart", async () => {
  const early = Array.from({ length: 3000 }, (_, at) => `u${at};p;03/04/2012;9:05 PM`);
  const all = await briefs(["User;Place;Date;Time", ...early, "z;p;13/04/2012;0,5"].join("\n"));
  expect([all[0], all.at(-1)]).toEqual(["u0 p 2012-04-03T21:05 0", "z p 2012-04-13T12:00 0"]);
  const given = { columns: { user: "1", place: "B", time: "c+d" }, dateOrder: "mdy" };
  expect(await briefs("a,b,c,d\nu,p,03/04/2012,10:00", given)).toEqual(["u p 2012-03-04T10:00 0"]);
});

test("ids stay as written, but for what a program did to whole numbers", async () => {
  const placesOf = async (...ids) =>
    (await imported(`place;time\n${ids.map((id, at) => `${id};${1.5e9 + at}`).join("\n")}`)).visits.map(
      ({ place }) => place,
    );
  expect(await placesOf("007", "7.0", "1.541E+03", '="0012"', "4e123456", "NA")).toEqual([
    "007",
    "7",
    "1541",
    "0012",
    "4e123456",
    "NA",
  ]);
  expect(await placesOf("1.0", "1.1", "1.10")).toEqual(["1.0", "1.1", "1.10"]);
  expect(await placesOf("22,847", "1,000", "12")).toEqual(["22847", "1000", "12"]);
  const { report } = await imported("user,place,time\nana,p,1500000000\nAna,p,1500000001");
  expect([report.users, report.notes]).toEqual([2, ['The user ids "ana" and "Ana" look alike, and were kept apart.']]);
});

test("quoted line breaks survive the edges of chunks, and later rows keep their line numbers", async () => {
  const rows = Array.from({ length: 5000 }, (_, at) => `u,p${at},${1.5e9 + at},"two\r\nlines"`);
  const { report, visits: read } = await imported(["user,place,time,name", ...rows, "", "u,p,never,x"].join("\r\n"));
  expect(new Set(read.map(({ name }) => name))).toEqual(new Set(["two lines"]));
  expect([report.imported, report.rejections.map(({ line }) => line)]).toEqual([5000, [10_003]]);
});
