import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { brief, briefs, folderOf, imported, importPaths } from "./reading.ts";

const VENUE = "4b0000000000000000000001";

describe("public data sets", () => {
  test("Foursquare TSMC2014: no header, Latin-1 far into the file, and a stray quote", async () => {
    const row = (user, category) =>
      `${user}\t${VENUE}\tc1\t${category}\t40.71\t-74.0\t-240\tTue Apr 03 18:00:09 +0000 2012\n`;
    const rows = Array.from({ length: 1500 }, (_, user) => row(user, user === 700 ? '"Deli' : "Bar"));
    const { visits, report } = await imported(Buffer.from(rows.join("") + row(9999, "Café"), "latin1"));
    expect([report.imported, report.rejected, report.files[0].format]).toEqual([1501, 0, "Foursquare TSMC2014"]);
    expect([brief(visits[0]), visits[700].category, visits[1500].category]).toEqual([
      `0 ${VENUE} 2012-04-03T14:00 -240`,
      '"Deli',
      "Café",
    ]);
  });

  test("GETNext: the false offset of local_time is not believed, and a wrapped category is unwrapped", async () => {
    const header = "user_id,POI_id,POI_catid_code,POI_catname,latitude,longitude";
    const row = "7,75441,3,[{'url': '/categories/1'; 'name': \"Joe's Diner \"}],37.76,-122.40";
    const both = await imported(
      `${header},UTC_time,local_time,trajectory_id\n${row},2010-08-24 19:18:03+00:00,2010-08-24 12:18:03+00:00,7_1`,
    );
    expect(both.visits).toMatchObject([
      { atMs: Date.UTC(2010, 7, 24, 19, 18, 3), offsetMin: -420, category: "Joe's Diner", trip: "7_1" },
    ]);
    expect(await briefs(`${header},local_time\n${row},2010-08-24 12:18:03+00:00`)).toEqual([
      "7 75441 2010-08-24T12:18 -420",
    ]);
  });

  test("Gowalla and SNAP: each row gets the zone at its own coordinates, and 0, 0 is nowhere", async () => {
    const gowalla = "UserId,PoiId,PoiCategoryId,Latitude,Longitude,UTCTime\n1,2,45,34.05,-118.24,2010-01-05 20:00:00";
    expect(await briefs(gowalla)).toEqual(["1 2 2010-01-05T12:00 -480"]);
    const snap = [
      "0\t2010-10-19T23:55:27Z\t30.23\t-97.79\t9",
      "0\t2010-10-20T10:00:00Z\t59.33\t18.06\t9",
      "0\t2010-10-21T10:00:00Z\t0.0\t0.0\t000",
    ];
    const { visits } = await imported(snap.join("\n"));
    expect(visits.map(brief)).toEqual([
      "0 9 2010-10-19T18:55 -300",
      "0 9 2010-10-20T12:00 120",
      "0 000 2010-10-21T12:00 120",
    ]);
    expect(visits[2].lat).toBeNull();
    await expect(imported(["0\tnever\t30.2\t-97.7\t9", ...snap].join("\n"))).rejects.toThrow(
      'line 1: the time "never"',
    );
  });

  test("Massive-STEPS: local times, empty coordinates, and the city's coordinates left alone", async () => {
    const { visits } = await imported(
      "trail_id,user_id,venue_id,latitude,longitude,name,address,venue_category,venue_category_id,venue_city_latitude,venue_city_longitude,timestamp\n" +
        "t1,5,10,,,,,Park,c1,1.5,2.5,2017-10-03 08:00:00\n" +
        't1,5,11,-33.87,151.2,Bondi Deli,"1 Main St, Sydney",Deli,c2,1.5,2.5,2017-10-03 09:30:00\n',
    );
    expect(visits.map(brief)).toEqual(["5 10 2017-10-03T08:00 660", "5 11 2017-10-03T09:30 660"]);
    expect(visits).toMatchObject([
      { lat: null, category: "Park" },
      { lat: -33.87, name: "Bondi Deli", trip: "t1" },
    ]);
  });

  test("LibCity: visits are joined to the .geo file, and only its Foursquare times are local", async () => {
    const dyna = "dyna_id,type,time,entity_id,location\n0,trajectory,2012-04-03T14:00:09Z,470,0\n";
    const folder = folderOf({
      "a/x.dyna": dyna,
      "a/x.geo": 'geo_id,type,coordinates,venue_category_id,venue_category_name\n0,Point,"[-74.0,40.7]",c,Bar\n',
      "a/x.usr": "usr_id\n470\n",
      "a/config.json": { geo: { including_types: ["Point"] } },
      "b/y.dyna": dyna,
      "b/y.geo": 'geo_id,type,coordinates\n0,Point,"[-74.0,40.7]"\n',
    });
    for (const paths of [["a"], ["a/x.dyna"], ["a/x.geo", "a/x.dyna"]]) {
      const { visits } = await importPaths(paths.map((path) => join(folder, path)));
      expect(visits.map(brief)).toEqual(["470 0 2012-04-03T14:00 -240"]);
      expect(visits).toMatchObject([{ lat: 40.7, lon: -74, category: "Bar" }]);
    }
    expect((await importPaths([join(folder, "b")])).visits).toMatchObject([
      { atMs: Date.UTC(2012, 3, 3, 14, 0, 9), category: null },
    ]);
  });

  test("trackintel: ids like 1.0, and stays with no location are clustered", async () => {
    const stay = (hour, lat, location) =>
      `0;1.0;2015-11-27T${hour}:00:00Z;2015-11-27T${hour}:30:00Z;POINT (8.5 ${lat});${location}\n`;
    const stays = `id;user_id;started_at;finished_at;geom;location_id\n${stay(10, 47.1, "3.0")}${stay(11, 47.4, "")}${stay(12, 47.4004, "")}`;
    expect(await briefs(stays)).toEqual([
      "1 3 2015-11-27T11:00 60",
      "1 stay@47.40000,8.50000 2015-11-27T12:00 60",
      "1 stay@47.40000,8.50000 2015-11-27T13:00 60",
    ]);
  });
});

const placeVisit = {
  location: {
    latitudeE7: 407_000_000,
    longitudeE7: 2 ** 32 - 740_000_000,
    placeId: "ChIJa",
    name: "Flat",
    semanticType: "TYPE_HOME",
  },
  duration: { startTimestampMs: "1500000000000" },
};
const takeout = { timelineObjects: [{ activitySegment: {} }, { placeVisit }] };

describe("a person's exports", () => {
  test("Google Takeout, zipped, among files that are not visits", async () => {
    const bytes = (value) => Buffer.from(JSON.stringify(value));
    const zip = zipSync({
      "Takeout/Semantic/2017_JULY.json": Buffer.concat([Buffer.from("\ufeff"), bytes(takeout)]),
      "Takeout/Semantic/2017_JUNE.json": bytes({ timelineObjects: [{ activitySegment: {} }] }),
      "Takeout/Records.json": bytes({
        locations: [{ latitudeE7: 1, longitudeE7: 2, timestamp: "2017-01-01T00:00:00Z" }],
      }),
      "Takeout/Reviews.json": bytes([{ date: "2017-01-01T00:00:00Z", place: "Inn" }]),
      "Takeout/archive_browser.html": Buffer.from("<html><body></body></html>"),
      "Takeout/photo.jpg": Buffer.from([0xff, 0xd8, 0xff, 0xe0, 0, 0, 1, 2, 3]),
      "Takeout/app.js": Buffer.from("x".repeat(2e6)),
      "__MACOSX/._x": Buffer.from("x"),
    });
    const { visits, report } = await imported(zip, { user: "ana" });
    expect(visits.map(brief)).toEqual(["ana ChIJa 2017-07-13T22:40 -240"]);
    expect(visits).toMatchObject([{ lat: 40.7, lon: -74, name: "Flat", category: "Home" }]);
    expect([report.rows, report.files[0].skipped, report.passedOver.length]).toEqual([1, 1, 6]);
  });

  test("Google Timeline from Android and from iOS", async () => {
    const visit = {
      topCandidate: { placeId: "a", semanticType: "INFERRED_WORK", placeLocation: { latLng: "35.68°, 139.76°" } },
    };
    const segment = { startTime: "2024-06-15T02:00:00.000+02:00", startTimeTimezoneUtcOffsetMinutes: 540, visit };
    const android = await imported({
      semanticSegments: [segment, { timelinePath: [] }],
      rawSignals: [{ position: {} }],
    });
    expect(android.visits.map(brief)).toEqual(["me a 2024-06-15T09:00 540"]);
    expect(android.visits).toMatchObject([{ lat: 35.68, lon: 139.76, category: "Work" }]);
    const topCandidate = { placeID: "b", semanticType: "Unknown", placeLocation: "geo:27.72,-97.34" };
    const ios = await imported([
      { activity: { topCandidate: {} } },
      { startTime: "2023-08-27T15:48:56.000-05:00", visit: { topCandidate } },
    ]);
    expect(ios.visits).toMatchObject([{ place: "b", offsetMin: -300, lat: 27.72, lon: -97.34, category: null }]);
  });

  test("Swarm, from the API and from the account export", async () => {
    const categories = [{ name: "Bar" }, { name: "Pub", primary: true }];
    const venue = { id: "v", name: "The Anchor", location: { lat: 38.4, lng: -122.3 }, categories };
    const api = await imported([
      { response: { checkins: { items: [{ createdAt: 1496001790, timeZoneOffset: -420, venue }] } } },
    ]);
    expect(api.visits.map(brief)).toEqual(["me v 2017-05-28T13:03 -420"]);
    expect(api.visits[0].category).toBe("Pub");
    const checkin = { type: "checkin", timeZoneOffset: 60, createdAt: "2019-01-02 11:00:00.000000" };
    const items = [
      { ...checkin, lat: 52.5, lng: 13.4, venue: { id: "w" } },
      { ...checkin, lat: 52.6, lng: 13.4 },
      checkin,
    ];
    expect(await briefs({ count: 3, items })).toEqual([
      "me w 2019-01-02T12:00 60",
      "me stay@52.60000,13.40000 2019-01-02T12:00 60",
    ]);
  });
});

describe("a table of one's own", () => {
  const LONG = "1234567890123456789";
  const records = [
    { user: "ana", place: LONG, time: "2012-04-03 18:00", lat: 40.7, lon: -74 },
    { user: "bo", place: "p", time: "2012-04-04 08:00", lat: 40.8, lon: -74 },
  ];
  const keys = Object.keys(records[0]);
  const rows = records.map(Object.values);
  const csv = [keys, ...rows].join("\n");
  const byIndex = (pick) => Object.fromEntries(records.map((record, at) => [at, pick(record)]));
  const lines = records.map((record) => JSON.stringify(record)).join("\r\n");
  const feature = ({ lat, lon, ...properties }) => ({
    type: "Feature",
    geometry: { type: "Point", coordinates: [lon, lat] },
    properties,
  });
  const dateOf = ({ time }) => new Date(`${time}Z`);
  const sheet = [
    ["Visits"],
    [],
    keys,
    ...records.map((one) => [
      one.user,
      one.place,
      { value: dateOf(one), format: "dd/mm/yyyy hh:mm" },
      one.lat,
      one.lon,
    ]),
  ];
  const parquet = (isAdjustedToUTC) => {
    const text = { type: "BYTE_ARRAY", converted_type: "UTF8" };
    const time = {
      type: "INT64",
      converted_type: "TIMESTAMP_MILLIS",
      logical_type: { type: "TIMESTAMP", isAdjustedToUTC, unit: "MILLIS" },
    };
    const types = { user: text, place: text, time, lat: { type: "DOUBLE" }, lon: { type: "DOUBLE" } };
    const cellOf = (record, key) =>
      key === "time" ? new Date(+dateOf(record) + (isAdjustedToUTC ? 4 * 3_600_000 : 0)) : record[key];
    const schema = [
      { name: "root", num_children: 5 },
      ...keys.map((name) => ({ name, repetition_type: "OPTIONAL", ...types[name] })),
    ];
    const columnData = keys.map((name) => ({ name, data: records.map((record) => cellOf(record, name)) }));
    return Buffer.from(parquetWriteBuffer({ schema, columnData, rowGroupSize: 1 }));
  };

  test.each(
    Object.entries({
      "JSON records with an id too long for a double": JSON.stringify(records).replace(`"${LONG}"`, LONG),
      "JSON Lines": `// exported\n${lines}\n\n`,
      "JSON as Python and people write it": `${JSON.stringify(records).replace('"lat"', '"x1":NaN, // why\n"lat"').slice(0, -1)},]`,
      "a wrapped list": { meta: { created: "2020-01-01" }, data: { created: "2020-01-01", visits: records } },
      "nested records": records.map(({ user, place, time, lat, lon }) => ({
        id: 1,
        user: { id: user },
        venue: { id: place, location: { lat, lng: lon } },
        time: { $date: time },
      })),
      "people with their visits": {
        users: records.map(({ user, ...visit }) => ({ id: user, created_at: "2011-01-01", visits: [visit] })),
      },
      "places with their visits": records.map(({ user, time, place, ...where }) => ({
        id: place,
        ...where,
        visits: [{ user, time }],
      })),
      "pandas columns": Object.fromEntries(keys.map((key) => [key, byIndex((record) => record[key])])),
      "pandas index": byIndex((record) => record),
      "pandas split": { columns: keys, index: [0, 1], data: rows },
      "arrays under a header": [keys, ...rows],
      GeoJSON: { type: "FeatureCollection", features: records.map(feature) },
      "spaces for separators": [keys, ...rows]
        .map((row) => row.map((cell) => `${cell}`.replace(" ", "T")).join(" "))
        .join("\n"),
      "gzip within zip within gzip": gzipSync(
        zipSync({ "a/b.csv.gz": gzipSync(csv), "README.md": Buffer.from("user,time,place\nhow,to,use") }),
      ),
      "xlsx with a title and a summary sheet": writeWorkbook([
        {
          sheet: "Summary",
          data: [
            ["date", "place"],
            ["2012-04-03", "p"],
          ],
        },
        { sheet: "Visits", data: sheet },
      ]).toBuffer(),
      "Parquet with local times": parquet(false),
      "Parquet with UTC times, zipped": zipSync({ "part-0": parquet(true) }),
    }),
  )("%s", async (_, content) => {
    const { visits } = await imported(await content);
    expect(visits.map(brief)).toEqual([`ana ${LONG} 2012-04-03T18:00 -240`, "bo p 2012-04-04T08:00 -240"]);
    expect(visits).toMatchObject([{ lat: 40.7, lon: -74, category: null }, { lat: 40.8 }]);
  });

  test("a field that first appears in the last record is read", async () => {
    const many = Array.from({ length: 3000 }, (_, at) => ({ user: "a", place: `p${at}`, at: 1_500_000_000 + at }));
    const jsonl = [...many, { user: "a", place: "z", at: 1_600_000_000, category: "Zoo" }].map((one) =>
      JSON.stringify(one),
    );
    expect((await imported(jsonl.join("\n"))).visits.at(-1).category).toBe("Zoo");
  });
});
