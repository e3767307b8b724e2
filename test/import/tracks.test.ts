import fc from "fast-check";
import { expect, test } from "vitest";
import { distanceKm } from "../../src/domain/geo.ts";
import { importFiles } from "../../src/import/import-files.ts";
import { allVisits, opened } from "../store/samples.ts";
import { fileOf, folderOf, imported, importPaths, span } from "./reading.ts";

const MINUTE = 60_000;
const MONDAY = Date.UTC(2024, 2, 4);
/** A point so many metres north and east of a square in Lisbon, whose clocks show UTC in March. */
const at = (north, east = 0) => ({ lat: 38.72 + north / 111_195, lon: -9.15 + east / 86_750 });
const iso = ({ atMs }) => new Date(atMs).toJSON();
const csv = (fixes) =>
  `time,lat,lon,accuracy\n${fixes.map((fix) => [iso(fix), fix.lat, fix.lon, fix.accuracy ?? 9]).join("\n")}`;

/** Fixes at one point every five minutes, from one hour of the week to another. */
const resting = (point, fromHour, toHour) =>
  Array.from({ length: (toHour - fromHour) * 12 + 1 }, (_, step) => ({
    ...point,
    atMs: MONDAY + (fromHour * 60 + step * 5) * MINUTE,
  }));
const times = (visits) => visits.map((visit) => span(visit).replace(/^\S+ /, ""));

const MORNING = [...resting(at(0), 8, 9), { ...at(900), atMs: MONDAY + 545 * MINUTE }, ...resting(at(1800), 9.25, 10)];
const feature = (fix, properties) => ({
  type: "Feature",
  geometry: { type: "Point", coordinates: [fix.lon, fix.lat] },
  properties: { timestamp: iso(fix), ...properties },
});
const record = (fix) => ({
  latitudeE7: Math.round(fix.lat * 1e7),
  longitudeE7: 2 ** 32 + Math.round(fix.lon * 1e7),
  timestampMs: `${fix.atMs}`,
});
const trackPoints = MORNING.map(
  (fix) => `<trkpt lat="${fix.lat}" lon="${fix.lon}"><time>${iso(fix)}</time></trkpt>`,
).join("\n");
const gpx = (before = "") =>
  `<?xml version="1.0"?>\n<gpx>${before}<trk><name>Walk</name><trkseg>${trackPoints}</trkseg></trk></gpx>`;
const plt = `Geolife trajectory\r\nWGS 84\r\n0\r\n${MORNING.map((fix) => `${fix.lat},${fix.lon},0,9,45355.3,${iso(fix).slice(0, 19).replace("T", ",")}\r\n`).join("")}`;
const owntracks = ({ lat, lon, atMs }) => ({ _type: "location", lat, lon, tst: atMs / 1000, created_at: 1.7e9 });
const padding = "x".repeat(200_000);

test.each(
  Object.entries({
    "a bare table": `time,lat,lon\n${MORNING.map((fix) => [iso(fix), fix.lat, fix.lon]).join("\n")}`,
    GPX: gpx(),
    TCX: `<TrainingCenterDatabase>${MORNING.map((fix) => `<Trackpoint><Time>${iso(fix)}</Time><Position><LatitudeDegrees>${fix.lat}</LatitudeDegrees><LongitudeDegrees>${fix.lon}</LongitudeDegrees></Position></Trackpoint>`).join("")}</TrainingCenterDatabase>`,
    GeoLife: plt,
    "OwnTracks Recorder": [{ _type: "lwt", tst: 1.7e9 }, ...MORNING.map(owntracks)]
      .map((one) => `2024-03-04T00:00:00Z\t*   \t${JSON.stringify(one)}`)
      .join("\n"),
    "OwnTracks JSON": {
      count: 1,
      data: [{ ...owntracks(MORNING[0]), _type: "waypoint", tst: 1.6e9 }, ...MORNING.map(owntracks)],
    },
    "Records.json, latest first": { locations: MORNING.map(record).reverse() },
    "Records.json, large enough to stream": { locations: MORNING.map((fix) => ({ ...record(fix), padding })) },
    "Overland's batches": [MORNING.slice(0, 9), MORNING.slice(9)]
      .map((fixes) =>
        JSON.stringify({ locations: fixes.map((fix) => feature(fix, { horizontal_accuracy: 5, device_id: "" })) }),
      )
      .join("\n"),
    GeoJSON: { type: "FeatureCollection", features: MORNING.map((fix) => feature(fix)) },
    "GeoJSON, large enough to stream": {
      type: "FeatureCollection",
      features: MORNING.map((fix) => feature(fix, { padding })),
    },
  }),
)("finds the stays in %s", async (_, content) => {
  const { visits, report } = await imported(content);
  expect(visits.map(span)).toEqual([
    "stay@38.72000,-9.15000 03-04T08:00 03-04T09:05",
    "stay@38.73619,-9.15000 03-04T09:15 03-04T10:00",
  ]);
  expect(report).toMatchObject({
    imported: 2,
    rejected: 0,
    users: 1,
    tracks: { fixes: MORNING.length, stayRadius: 200, stayMinutes: 15 },
  });
});

test("the flags set what a stay is, and what a row is", async () => {
  expect((await imported(csv(MORNING), { stayMinutes: 50 })).visits).toHaveLength(1);
  expect(times((await imported(csv(MORNING), { stayRadius: 2000 })).visits)).toEqual(["03-04T08:00 03-04T10:00"]);
  expect((await imported(csv(MORNING), { rows: "visits" })).visits).toHaveLength(MORNING.length);
});

test("a track with several names in it is not taken for one person's, nor for visits", async () => {
  const rows = ["Ana", "Bo"].flatMap((name, index) =>
    resting(at(index * 900), 8, 9).map((fix, step) => [name, iso(fix), fix.lat + step / 1e5, fix.lon]),
  );
  const file = `name,time,lat,lon\n${rows.join("\n")}`;
  await expect(imported(file)).rejects.toThrow('--column user="name"');
  expect((await imported(file, { columns: { user: "name" } })).report).toMatchObject({ users: 2, imported: 2 });
});

test("each GeoLife folder is a user", async () => {
  const { visits } = await importPaths([folderOf({ "004/Trajectory/a.plt": plt, "017/Trajectory/a.plt": plt })]);
  expect(visits.map(({ user }) => user)).toEqual(["004", "017", "004", "017"]);
});

test("a night of silence is a stay, a week of it is not, and nor is a flight", async () => {
  const night = [...resting(at(0), 20, 20), ...resting(at(30), 31, 32)];
  expect(times((await imported(csv(night))).visits)).toEqual(["03-04T20:00 03-05T08:00"]);
  const week = [...resting(at(0), 8, 9), ...resting(at(0), 176, 177)];
  expect(times((await imported(csv(week))).visits)).toEqual(["03-04T08:00 03-04T09:00", "03-11T08:00 03-11T09:00"]);
  const flight = [...resting(at(0), 8, 9), ...resting(at(0, 900_000), 11, 12)];
  expect(times((await imported(csv(flight), { tz: "UTC" })).visits)[0]).toBe("03-04T08:00 03-04T09:00");
});

test("a tablet that stays at home does not pull its owner back", async () => {
  const tablet = resting(at(0), 8, 10).map((fix) => ({ ...record({ ...fix, atMs: fix.atMs + MINUTE }), deviceTag: 2 }));
  const { visits } = await imported({ locations: [...tablet.slice(0, -1), ...MORNING.map(record)] });
  expect(times(visits)).toEqual(["03-04T08:00 03-04T09:05", "03-04T09:15 03-04T10:00"]);
});

test("a stay that spans imports is one stay, in either order and however short a part is", async () => {
  const parts = [resting(at(0), 20, 23), resting(at(20), 30, 30), resting(at(10), 31, 32)];
  for (const order of [parts, parts.toReversed()]) {
    const store = await opened(":memory:");
    for (const part of [...order, parts.flat()]) await importFiles(store, [fileOf(csv(part))]);
    expect(times(await allVisits(store))).toEqual(["03-04T20:00 03-05T08:00"]);
  }
});

test("waypoints name the stays beside them, and without a track they are the visits", async () => {
  const waypoint = `<wpt lat="${at(40).lat}" lon="${at(40).lon}"><time>2024-03-01T10:00:00Z</time><name>Tea &amp; Co</name></wpt>`;
  expect((await imported(gpx(waypoint))).visits.map(({ name }) => name)).toEqual(["Tea & Co", null]);
  expect((await imported(`<gpx>${waypoint}</gpx>`)).visits).toMatchObject([
    { name: "Tea & Co", atMs: Date.UTC(2024, 2, 1, 10) },
  ]);
});

test("Home and Work are guessed once the hours make them plain, also a day at a time", async () => {
  const store = await opened(":memory:");
  const names = [];
  for (const day of [0, 24, 48]) {
    const fixes = [
      ...resting(at(0), day, day + 8),
      ...resting(at(5000), day + 9, day + 17),
      ...resting(at(9000), day + 18, day + 19),
    ];
    await importFiles(store, [fileOf(csv(fixes))]);
    names.push((await store.places()).map(({ place, name }) => `${place.slice(5, 10)} ${name}`));
  }
  expect(names).toEqual([[], [], ["38.72 Home (guess)", "38.76 Work (guess)"]]);
});

const plantedStays = fc.array(
  fc.record({ hop: fc.integer({ min: 1, max: 3 }), minutes: fc.integer({ min: 30, max: 400 }), silent: fc.boolean() }),
  { minLength: 1, maxLength: 8 },
);

/** A fix a minute, with jitter, a wild or an inaccurate one now and then, and a ride between stays. */
function noisyTrack(stays, random) {
  const [fixes, planted] = [[], []];
  const jitter = () => (random() + random() - 1) * 25;
  let [atMs, spot] = [MONDAY, 0];
  const record = (north, accuracy) => fixes.push({ ...at(north + jitter(), jitter()), atMs, accuracy });
  for (const { hop, minutes, silent } of stays) {
    const [from, to] = [spot * 2000, ((spot + hop) % 4) * 2000];
    for (
      let north = from + Math.sign(to - from) * 400;
      north !== to;
      north += Math.sign(to - from) * 400, atMs += MINUTE
    )
      record(north);
    spot = to / 2000;
    planted.push({ spot, ...at(to), atMs, untilMs: atMs + minutes * MINUTE });
    for (let minute = 0; minute < minutes; minute++, atMs += MINUTE) {
      const odd = minute % 7 === 3 && minute < minutes - 3 ? random() : 1;
      if (silent && minute > 5 && minute < minutes - 5) continue;
      if (odd < 0.2) record(to + 500 + random() * 50_000);
      else record(odd < 0.4 ? to + 300 : to, odd < 0.4 ? 900 : 9);
    }
  }
  return { fixes, planted };
}

test("planted stays come back from a noisy track, however it is shuffled and cut into files", async () => {
  const noise = fc.infiniteStream(fc.noBias(fc.nat(9999)));
  const property = fc.asyncProperty(
    plantedStays,
    noise,
    fc.array(fc.nat(), { maxLength: 5 }),
    fc.boolean(),
    async (stays, numbers, cuts, shuffle) => {
      const random = () => numbers.next().value / 10_000;
      const { fixes, planted } = noisyTrack(stays, random);
      const whole = (await imported(csv(fixes))).visits;
      expect(whole).toHaveLength(planted.length);
      planted.forEach((stay, index) => {
        expect(distanceKm(whole[index], stay)).toBeLessThan(0.02);
        expect(whole[index].atMs).toBe(stay.atMs);
        expect(Math.abs(whole[index].untilMs - stay.untilMs)).toBeLessThanOrEqual(MINUTE);
      });
      expect(new Set(whole.map(({ place }) => place)).size).toBe(new Set(planted.map(({ spot }) => spot)).size);
      const mixed = shuffle
        ? fixes
            .map((fix) => [random(), fix])
            .sort(([a], [b]) => a - b)
            .map(([, fix]) => fix)
        : fixes;
      const edges = [...new Set([0, ...cuts.map((cut) => cut % fixes.length)])].sort((a, b) => a - b);
      const files = edges.map((edge, index) => [
        `${edges.length - index}.csv`,
        csv(mixed.slice(edge, edges[index + 1])),
      ]);
      expect((await importPaths([folderOf(Object.fromEntries(files))])).visits).toEqual(whole);
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 30 });
});
