import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { importFiles } from "../../src/import/import-files.ts";
import { readPlaces, readVisits } from "../../src/import/read-visits.ts";
import { LIMITS } from "../../src/import/refusals.ts";
import { openStore } from "../../src/store/open.ts";
import { allVisits, opened } from "../store/samples.ts";
import { scratchFolder } from "../support/scratch.ts";
import { brief, fileOf, folderOf, imported, importPaths } from "./reading.ts";

const HEADER = "user,place,time,lat,lon\n";
const good = (count) =>
  Array.from({ length: count }, (_, at) => `u${at % 3},p${at % 7},${1.5e9 + at * 3600},40.7,-74.0\n`).join("");
const deep = `${'{"a":'.repeat(100)}1${"}".repeat(100)}`;
const bomb = Buffer.concat([Buffer.from(HEADER), Buffer.alloc(40e6, `${" ".repeat(999)}\n`)]);

test.each([
  [
    "an open order of day and month",
    "user,place,time\na,p,03/04/2012 10:00",
    /"03\/04\/2012" at line 2.*--date-order dmy or --date-order mdy/,
  ],
  ["mixed orders", "user,place,time\na,p,13/04/2012\na,p,04/13/2012", /mixes orders.*line 2.*line 3/],
  [
    "two candidate columns",
    "user,place,time,timestamp\na,p,1500000000,1500000001",
    /"time".*"timestamp".*--column time=/,
  ],
  [
    "impossible swapped coordinates",
    `${HEADER}a,p,1500000000,139.7,35.7`,
    /swapped.*--column lat="lon" --column lon="lat"/,
  ],
  ["swapped coordinates in Antarctica", `${HEADER}a,p,1500000000,-74.0,40.7`, /swapped/],
  ["swapped coordinates that the offset gives away", `${HEADER}a,p,2020-01-01T10:00+01:00,8.5,47.4`, /swapped/],
  [
    "offsets that count west",
    "user,place,time,offset,lat,lon\na,p,1500000000,240,40.7,-74.0",
    /opposite sign.*--column offset=/,
  ],
  ["half of the coordinates", "user,place,time,lat\na,p,1500000000,40.7", /no lon column.*--column lon=/],
  ["no time column", "user,place,wann\na,p,2012-04-03", /no time column.*"wann".*--column time=/],
  ["no place", "user,time\na,2012-04-03", /no place column.*--column place=/],
  [
    "a column that may be the user",
    "wearer_id,place,time\n1,p,1500000000\n1,q,1500000001\n2,p,1500000002",
    /--column user="wearer_id"/,
  ],
  [
    "names that may be people's",
    "Name,Place,Time\nAna,Gym,1500000000\nAna,Pub,1500000001\nBo,Zoo,1500000002",
    /--column user="Name"/,
  ],
  [
    "an impossible coordinate",
    `${HEADER}${good(3)}a,p,1500000000,95,-74`,
    /line 5: the latitude 95.*--max-rejected 25/,
  ],
  ["an impossible time", `${HEADER}a,p,2012-02-30 10:00,40.7,-74\n${good(3)}`, /line 2: the time "2012-02-30 10:00"/],
  ["a short row", `${HEADER}a,p\n${good(3)}`, /line 2: it has 2 of 5 columns/],
  ["a long row", `${HEADER}a,p,1500000000,40,7,-74,0\n${good(3)}`, /line 2: it has 7 of 5 columns/],
  ["a missing user", `${HEADER}${good(3)},p,1500000000,40.7,-74`, /line 5: the user is missing/],
  ["a rounded id", `${HEADER}a,1.23457E+17,1500000000,40.7,-74`, /no usable rows.*rounded by a spreadsheet/],
  [
    "a broken JSON line",
    '{"user":"a","place":"p","at":1500000000}\n{"user":"a","pla\n',
    /line 2: it is not a JSON object/,
  ],
  ["JSON cut short", '[\n{"user":"a",\n"place":', /not valid JSON at line 3/],
  [
    "lists under people's names",
    { ana: [{ place: "p", at: 1.5e9 }], bo: [{ place: "p", at: 1.5e9 }] },
    /more than one list.*ana, bo/,
  ],
  ["gzip cut short", gzipSync(HEADER + good(900)).subarray(0, 900), /not readable gzip/],
  ["an empty file", "", /is empty/],
  ["a header alone", HEADER, /no rows/],
  ["a table of places", "venue_id,name,lat,lon\nv,Inn,40.7,-74", /table of places with no visits.*--places/],
  [
    "a track with no stay",
    "time,lat,lon,speed\n1500000000,40.7,-74.0,1\n1500000005,40.7,-74.1,2",
    /No stay of 15 minutes.*--rows visits/,
  ],
  ["GPX cut short", '<?xml version="1.0"?><gpx><trk><trkseg><trkpt lat="1" lon="2"/>', /not valid XML.*cut short/],
  [
    "XML entities",
    '<?xml version="1.0"?><!DOCTYPE gpx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>',
    /declares XML entities/,
  ],
  [
    "an entity past a long comment",
    `<?xml version="1.0"?><!-- <gpx> ${"x".repeat(99_000)} --><!DOCTYPE gpx [<!ENTITY a "a">]><gpx>&a;</gpx>`,
    /XML/,
  ],
  ["XML nested past the limit", `<gpx>${"<a>".repeat(100_000)}`, /nested past the limit of 64/],
  ["an XML attribute past the limit", `<gpx><wpt lat="${"1".repeat(3e6)}`, /element past the limit of 1 MB/],
  ["a time under an unknown header", "user,place,logged\na,p,2012-04-03 10:00", /add --column time=logged\./],
  [
    "a visit in the future",
    `${HEADER}a,p,2099-01-01 10:00,40.7,-74\n${good(3)}`,
    /line 2: the time 2099-01-01 is in the future/,
  ],
  ["a settings file", { gaiaId: "1", deviceSettings: [] }, /settings file.*keeps Timeline on the phone/],
  ["a month of journeys", { timelineObjects: [{ activitySegment: {} }] }, /no visits to a place/],
  ["a line past the limit", HEADER + "x".repeat(3e6), /line past the limit of 1 MB/],
  ["nesting past the limit", deep, /nested past the limit of 64/],
  ["a gzip bomb", gzipSync(bomb), /more than 200 times its size/],
  ["a zip bomb", zipSync({ "a.csv": bomb }, { level: 1 }), /more than 200 times its size/],
  ["archives past the limit", gzipSync(gzipSync(gzipSync(gzipSync(HEADER)))), /limit of 3 archives/],
])("refuses %s, and leaves no workspace", async (_, content, message) => {
  const workspace = join(scratchFolder(), "workspace");
  const refusal = await importFiles((create) => openStore(workspace, { create }), [fileOf(content)]).catch(
    (error) => error,
  );
  expect(refusal).toMatchObject({ name: "WhitherError", message: expect.stringMatching(message) });
  expect(existsSync(workspace)).toBe(false);
});

test("refuses a file past the size limit, a missing one, and bad options", async () => {
  const file = fileOf(HEADER + good(3));
  await expect(importPaths([file], { tz: "Mars/Olympus" })).rejects.toThrow("--tz takes an IANA zone");
  await expect(importPaths([file], { columns: { user: "who" } })).rejects.toThrow('no column "who"');
  await expect(importPaths([`${file}.csv`])).rejects.toMatchObject({ code: "not-found" });
  truncateSync(file, LIMITS.fileBytes + 1);
  await expect(importPaths([file])).rejects.toMatchObject({ code: "limit-exceeded" });
});

test("the flags that a refusal names do settle it", async () => {
  const swapped = `${HEADER}a,p,1500000000,-74.0,40.7`;
  expect((await imported(swapped, { columns: { lat: "lon", lon: "lat" } })).visits[0].lat).toBe(40.7);
  expect((await imported(swapped, { columns: { lat: "lat" } })).visits[0].lat).toBe(-74);
  expect((await imported(`${HEADER}a,p\n${good(3)}`, { maxRejectedPercent: 25 })).report).toMatchObject({
    imported: 3,
    rejected: 1,
  });
  expect((await imported(`${HEADER}a,p,1500000000,0.5,-3.0`)).visits[0].lat).toBe(0.5);
  const cyrillic = Buffer.from("user,place,time\na,\xcf\xe0\xf0\xea,1500000000", "latin1");
  expect((await imported(cyrillic, { encoding: "windows-1251" })).visits[0].place).toBe("Парк");
});

test("reports a few bad rows with a private file of them, and a second import changes nothing", async () => {
  const store = await opened(scratchFolder());
  const file = fileOf(`${HEADER}${good(99)}${good(1)}=evil(),p,never,40.7,-74\n`);
  const report = await importFiles(store, [file]);
  expect(report).toMatchObject({ rows: 101, imported: 99, duplicates: 1, rejected: 1, users: 3, places: 7 });
  expect(report).toMatchObject({
    from: "2017-07-14T02:40:00Z",
    to: "2017-07-18T04:40:00Z",
    rejections: [{ line: 102 }],
  });
  expect(report.files).toMatchObject([
    { format: "CSV", columns: { time: "time" }, timeZone: "the zone at each row's coordinates" },
  ]);
  expect(readFileSync(report.rejectsFile, "utf8")).toContain(`"'=evil(),p,never,40.7,-74"`);
  expect(statSync(report.rejectsFile).mode & 0o077).toBe(0);
  const revision = await store.revision();
  const again = await importFiles(store, [file]);
  expect(again).toMatchObject({ imported: 0, duplicates: 100, rejectsFile: join(store.folder, "rejected-2.csv") });
  expect([again.id === report.id, existsSync(report.rejectsFile)]).toEqual([false, true]);
  expect(await store.revision()).toMatchObject({ epoch: revision.epoch, visits: revision.visits });
});

test("rejected rows never replace an input, and any other file only when told to, and then privately", async () => {
  const rejects = join(scratchFolder(), "rejects.csv");
  writeFileSync(rejects, "old", { mode: 0o644 });
  const file = fileOf(`${HEADER}${good(99)}a,p,never,40.7,-74\n`);
  await expect(importPaths([file], { rejects: file, overwrite: true })).rejects.toMatchObject({
    code: "invalid-input",
  });
  await expect(importPaths([file], { rejects })).rejects.toThrow("--overwrite");
  await importPaths([file], { rejects, overwrite: true });
  expect(readFileSync(rejects, "utf8")).toContain("never");
  expect(statSync(rejects).mode & 0o777).toBe(0o600);
});

test("one refused file undoes the whole import", async () => {
  const store = await opened(scratchFolder());
  const files = [fileOf(HEADER + good(9000)), fileOf(`${HEADER}a,p,never,1,1\n${good(2)}`)];
  await expect(importFiles(store, files)).rejects.toThrow("was refused");
  expect(await allVisits(store)).toEqual([]);
});

test("clusters keep their ids across imports, and names keep neighbours apart", async () => {
  const store = await opened(":memory:");
  const stays = (...rows) =>
    fileOf(
      `time,lat,lon,name\n${rows.map(([hour, lat, name = ""]) => `${1.5e9 + hour * 3600},${lat},10.75,${name}`).join("\n")}`,
    );
  const first = stays([0, 59.9], [1, 59.9007], [2, 59.901], [3, 59.9, "Bakery"]);
  const report = await importFiles(store, [first]);
  expect(report.files[0].notes.join()).toMatch(/No user column.*clustered.*No categories/);
  await importFiles(store, [stays([30.1, 59.9012])]);
  expect(await importFiles(store, [first])).toMatchObject({ imported: 0 });
  const centres = (await allVisits(store)).map(({ place }) => place.replace(",10.75000", ""));
  expect(centres).toEqual(["stay@59.90000", "stay@59.90000", "stay@59.90100", "Bakery@59.90000", "stay@59.90100"]);
});

test("a table of places gives the zone where visits have no coordinates, and leaves the visits as they are", async () => {
  const folder = folderOf({
    visits: "user,place,time\na,1,2012-04-03T12:00:00Z",
    places: "venue_id,name,poi_idx,latitude,longitude\n1.0,Inn,0,35.7,139.7\n2.0,,1,,",
  });
  const places = join(folder, "places");
  const { visits, report } = await importPaths([join(folder, "visits")], { places });
  expect([brief(visits[0]), visits[0].name]).toEqual(["a 1 2012-04-03T21:00 540", null]);
  expect(report.placeTable).toEqual({ rows: 2, rejected: 0, matched: 1 });
  expect((await readPlaces(places))[0]).toEqual({ place: "1", lat: 35.7, lon: 139.7, category: null, name: "Inn" });
});

test("a table of places that says nothing of them is refused with its columns", async () => {
  const places = fileOf("venue_id,kind_of_spot\np0,Inn");
  await expect(imported(HEADER + good(3), { places })).rejects.toThrow(
    /no name, category or coordinates.*"kind_of_spot"/,
  );
});

test("readVisits keeps file order and duplicates", async () => {
  const read = [];
  const file = fileOf("user,place,time,trip\na,late,1600000000,t1\na,early,1500000000,\na,late,1600000000,t1");
  for await (const batch of readVisits([file])) read.push(...batch.map(({ place, trip }) => [place, trip]));
  expect(read).toEqual([
    ["late", "t1"],
    ["early", null],
    ["late", "t1"],
  ]);
});

test("a note is read only when it is asked for, and never imported", async () => {
  const file = fileOf("user,place,time,note\na,p,1500000000,need coffee");
  const notes = [];
  for (const columns of [{}, { note: "note" }])
    for await (const [visit] of readVisits([file], { columns })) notes.push(visit.note);
  expect(notes).toEqual([undefined, "need coffee"]);
  await expect(importPaths([file], { columns: { note: "note" } })).rejects.toThrow("is for whither eval");
});
