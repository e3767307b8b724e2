import { join } from "node:path";
import { describe, expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { importFiles } from "../../src/import/import-files.ts";
import { allVisits, opened } from "../store/samples.ts";
import { brief, briefs, fileOf, folderOf, imported, importPaths, span, spans } from "./reading.ts";

const lines = (...rows) => rows.join("\n");
const jsonLines = (...records) => lines(...records.map((record) => JSON.stringify(record)));

describe("the end of a visit", () => {
  test.each([
    ["start,end", "2024-03-04 22:00,2024-03-05 01:30"],
    ["arrived,left", "1709589600,1709602200"],
    ["date,time,until", "2024-03-04,22:00,01:30"],
    ["date,from,to", "2024-03-04,10 pm,1:30 am"],
    ["Start Date,Start Time,End Date,End Time", "4 Mar 2024,22:00,5 Mar 2024,01:30"],
    ["time,duration (min)", "2024-03-04 22:00,210"],
    ["time,dwell_seconds", "2024-03-04 22:00,12600"],
    ["time,duration", "2024-03-04 22:00,0 days 03:30:00"],
    ["year,month,day,hour,minute,duration_h", "2024,3,4,22,0,3.5"],
  ])("is read from %s", async (header, row) => {
    expect(await spans(`place,${header}\nBar,${row}`)).toEqual(["Bar 03-04T22:00 03-05T01:30"]);
  });

  test("that is missing, early or has no unit costs only the end", async () => {
    const { visits, report } = await imported(
      lines(
        "place,start,end",
        "a,2024-03-04 08:00,",
        "b,2024-03-04 09:00,2024-03-04 08:00",
        "c,2024-03-04 10:00,2024-03-04 11:00",
      ),
    );
    expect(visits.map(span)).toEqual(["a 03-04T08:00 -", "b 03-04T09:00 -", "c 03-04T10:00 03-04T11:00"]);
    expect(report.files[0].notes.join()).toContain("Kept 1 visit without an end");
    expect(await spans("place,time,duration\na,2024-03-04 08:00,90")).toEqual(["a 03-04T08:00 -"]);
  });
});

describe("rows that are not visits", () => {
  test.each([
    ["type", "Visit", "Activity"],
    ["segment_kind", "stay", "trip"],
    ["is_visit", "True", "False"],
    ["status", "confirmed", "declined"],
  ])("are told by %s, and are not rejected", async (header, visit, other) => {
    const { visits, report } = await imported(
      lines(
        `${header},place,time`,
        `${visit},a,2024-03-04 08:00`,
        `${other},,2024-03-04 09:00`,
        `${other},b,2024-03-04 10:00`,
      ),
    );
    expect(visits).toMatchObject([{ place: "a", category: null }]);
    expect([report.rejected, report.files[0].skipped]).toEqual([0, 2]);
  });

  test("with no mark, a journey is told by a column that no visit fills", async () => {
    const file = lines(
      "startTime,visit.placeId,activity.distanceMeters",
      "2024-03-04 08:00,a,",
      "2024-03-04 09:00,,900",
    );
    expect(await spans(file)).toEqual(["a 03-04T08:00 -"]);
  });

  test("a category called Travel is still a visit", async () => {
    const rows = ["Travel", "Food", "Shop", "Stop"].map((type, at) => `${type},p${at},2024-03-04 1${at}:00`);
    expect(await spans(lines("type,place,time", ...rows))).toHaveLength(4);
  });

  const segment = (placeId, hierarchyLevel, from, to, more = {}) => ({
    startTime: `2024-03-04T${from}:00+01:00`,
    endTime: `2024-03-04T${to}:00+01:00`,
    visit: { hierarchyLevel, topCandidate: { placeId, ...more } },
  });

  test("a visit inside one of a lower level is left out and reported, in either order", async () => {
    const nested = [
      segment("shop", "1", "10:00", "10:30"),
      segment("mall", "0", "10:00", "12:00"),
      segment("kiosk", "1", "12:00", "12:10"),
    ];
    const { visits, report } = await imported(nested);
    expect(visits.map(span)).toEqual(["mall 03-04T10:00 03-04T12:00", "kiosk 03-04T12:00 03-04T12:10"]);
    expect(report.files[0].notes).toContain("Left out 1 row: visits inside another visit.");
  });

  test("a label on one visit, or in the profile, names every visit to its place", async () => {
    const { visits } = await imported({
      semanticSegments: [
        segment("a", 0, "07:00", "08:00"),
        segment("b", 0, "09:00", "10:00"),
        segment("c", 0, "11:00", "12:00", { semanticType: "UNKNOWN" }),
        segment("a", 0, "13:00", "14:00", { semanticType: "INFERRED_HOME" }),
      ],
      userLocationProfile: { frequentPlaces: [{ placeId: "b", label: "WORK" }, { placeId: "c" }] },
    });
    expect(visits.map(({ name }) => name)).toEqual(["Home", "Work", null, "Home"]);
  });

  test("Arc: journeys are left out, and a visit begins at its start and not at its first sample", async () => {
    const place = { placeId: "p", name: "Loft", center: { latitude: 59.33, longitude: 18.06 } };
    const times = {
      startDate: "2024-03-04T07:00:00Z",
      endDate: "2024-03-04T08:00:00Z",
      samples: [{ date: "2024-03-04T07:09:00Z" }],
    };
    const timelineItems = [
      { isVisit: false, ...times },
      { isVisit: true, place, ...times },
    ];
    expect(await spans({ timelineItems })).toEqual(["p 03-04T08:00 03-04T09:00"]);
  });

  test("Dawarich: only its visits count, as a folder, as named files or as one document", async () => {
    const made = { created_at: "2024-05-01T00:00:00Z", updated_at: "2024-05-01T00:00:00Z" };
    const spot = { name: "Mill", latitude: "59.33", longitude: "18.06" };
    const visit = (status, hour) => ({
      ...{ area_id: null, name: "Mill", status, place_reference: spot, ...made },
      ...{ started_at: `2024-03-04T${hour}:00:00Z`, ended_at: `2024-03-04T${hour}:30:00Z` },
    });
    const lists = {
      visits: [visit("suggested", 10), visit("declined", 12)],
      places: [{ ...spot, geodata: {}, reverse_geocoded_at: null, ...made }],
      areas: [{ ...spot, radius: 90, ...made }],
      points: [0, 1, 2].map((at) => ({
        tracker_id: "t",
        timestamp: 1.7e9 + at * 900,
        latitude: 59.4,
        longitude: 18,
        ...made,
      })),
      imports: [{ name: "a.gpx", ...made }],
    };
    const files = Object.entries(lists).map(([name, list]) => [`${name}.jsonl`, jsonLines(...list)]);
    const folder = folderOf(Object.fromEntries(files));
    const named = ["areas", "places", "visits"].map((name) => join(folder, `${name}.jsonl`));
    for (const paths of [[folder], named, [fileOf(lists)]]) {
      expect((await importPaths(paths)).visits.map(span)).toEqual(["Mill@59.33000,18.06000 03-04T11:00 03-04T11:30"]);
    }
  });

  test("Swarm: tips are passed over, even when they are named and have a user", async () => {
    const common = { createdAt: "2024-03-04 10:00:00.000000", venue: { id: "v" } };
    const folder = folderOf({
      checkins: { count: 1, items: [{ ...common, type: "checkin", timeZoneOffset: 60 }] },
      tips: { count: 1, items: [{ ...common, type: "user", user: { id: "9" } }] },
    });
    for (const paths of [[folder], [join(folder, "checkins"), join(folder, "tips")]]) {
      const { visits, report } = await importPaths(paths);
      expect([visits.map(brief), report.passedOver.length]).toEqual([["me v 2024-03-04T11:00 60"], 1]);
    }
  });
});

describe("trips", () => {
  const [start, end] = ["2024-03-04 08:00", "2024-03-04 08:20"];

  test.each([
    "started_at,ended_at,start_station_id,end_station_id,start_lat,start_lng,end_lat,end_lng",
    "starttime,stoptime,start station id,end station id,start station latitude,start station longitude,end station latitude,end station longitude",
    "tpep_pickup_datetime,tpep_dropoff_datetime,PULocationID,DOLocationID,pickup_latitude,pickup_longitude,dropoff_latitude,dropoff_longitude",
    "Departure,Return,Departure station id,Return station id,lat_from,lon_from,lat_to,lon_to",
    "Start Date,End Date,From,To,origin_lat,origin_lon,dest_lat,dest_lon",
  ])("take all of a visit from one end, under %s", async (header) => {
    const file = lines(`${header},`, `${start},${end},A,B,59.3,18.0,59.4,18.1`, `${end},,B,,59.4,18.1,,`);
    const { visits, report } = await imported(file, { user: "me" });
    expect([visits.map(span), visits[0].lat, report.rejected]).toEqual([["B 03-04T08:20 -"], 59.4, 0]);
    const origins = await imported(file, { user: "me", columns: { place: "3" } });
    expect([span(origins.visits[0]), origins.visits[0].lat]).toEqual(["A 03-04T08:00 -", 59.3]);
    await expect(imported(file)).rejects.toThrow(/trips with no rider column. Give --user ID/);
  });

  test("Oyster: arrivals on London's clock, past midnight too", async () => {
    const { visits, report } = await imported(
      lines(
        "Date,Start Time,End Time,Journey/Action,Charge",
        "05-Jul-2024,23:50,00:10,Elm Park to Mill End [National Rail],2.80",
        "05-Jul-2024,19:00,,Mill End to [No touch-out],9.00",
        '05-Jul-2024,18:00,,"Bus journey, route 9",1.75',
      ),
    );
    expect([visits.map(brief), report.rejected]).toEqual([["me Mill End 2024-07-06T00:10 60"], 0]);
    const contactless = "Date,Time,Journey,Charge (GBP),Capped\n25/07/2024,08:00 - 08:25,Elm Park to Mill End,-2.80,N";
    expect(await briefs(contactless)).toEqual(["me Mill End 2024-07-25T08:25 60"]);
  });
});

describe("changes of state", () => {
  const history = (...rows) =>
    lines(
      "entity_id,state,last_changed",
      ...rows.map(([state, clock, entity = "person.a"]) => `${entity},${state},2024-03-04T${clock}:00Z`),
    );

  test("a stay lasts until the next state, through a silence, in any order of rows", async () => {
    const rows = [
      ["home", "06:00"],
      ["unavailable", "06:30"],
      ["home", "06:40"],
      ["not_home", "07:00"],
      ["21.5", "07:10", "sensor.hall"],
      ["Pool", "08:00"],
      ["unknown", "09:00"],
      ["home", "10:00"],
    ];
    const stays = ["home 03-04T06:00 03-04T07:00", "Pool 03-04T08:00 03-04T09:00", "home 03-04T10:00 -"];
    expect(await spans(history(...rows))).toEqual(stays);
    expect(await spans(history(...rows.toReversed()))).toEqual(stays);
  });

  test("a later export goes on with the stay that the last one ended in", async () => {
    const store = await opened(":memory:");
    await importFiles(store, [fileOf(history(["home", "06:00"]))]);
    await importFiles(store, [fileOf(history(["home", "09:00"], ["not_home", "11:00"]))]);
    expect((await allVisits(store)).map(span)).toEqual(["home 03-04T06:00 03-04T11:00"]);
  });

  test("entering and leaving make one visit", async () => {
    const log = lines(
      "time,event,zone",
      "2024-03-04 08:00,entered,Gym",
      "2024-03-04 09:00,exited,Gym",
      "2024-03-04 10:00,entered,Lab",
    );
    expect(await spans(log)).toEqual(["Gym 03-04T08:00 03-04T09:00", "Lab 03-04T10:00 -"]);
  });
});

describe("days that are counted", () => {
  test("weekdays place each user's day 0, and the report says what was assumed", async () => {
    const { visits, report } = await imported(
      lines("user_id,location_id,start_day,end_day,start_min,end_min,weekday", "1,a,0,1,1200,60,4", "2,b,9,9,0,30,0"),
    );
    expect(visits.map(span)).toEqual(["a 01-05T20:00 01-06T01:00", "b 01-15T00:00 01-15T00:30"]);
    expect(report.files[0].notes.join()).toContain("day 0 was assumed to be 2018-01-01");
  });

  test("YJMob100K: half hours, and cells that are never degrees", async () => {
    const { visits } = await imported("uid,d,t,x,y\n7,2,47,12,34", { dayZero: "2021-06-06" });
    expect([visits.map(brief), visits[0].lat]).toEqual([["7 12,34 2021-06-08T23:30 0"], null]);
  });
});

describe("what is known of a format", () => {
  test("RecBole's types are no part of a header, and its items describe its places", async () => {
    const folder = folderOf({
      "x.inter": "user_id:token\titem_id:token\ttimestamp:float\n1\t5\t1709546400",
      "x.item": "item_id:token\tvenue_category_name:token\tlatitude:float\tlongitude:float\n5\tInn\t59.33\t18.06",
    });
    const { visits, report } = await importPaths([folder]);
    expect([visits.map(brief), report.placeTable.matched]).toEqual([["1 5 2024-03-04T11:00 60"], 1]);
  });

  test("TIST2015's places have no header", async () => {
    const venue = "4b0000000000000000000001";
    const places = fileOf(`${venue}\t59.330000\t18.060000\tInn\tSE\n`);
    const { report } = await imported(`1\t${venue}\tMon Mar 04 10:00:00 +0000 2013\t60\n`, { places });
    expect(report.placeTable).toEqual({ rows: 1, rejected: 0, matched: 1 });
  });

  test("Weeplaces is in UTC", async () => {
    const file = "userid,placeid,datetime,lat,lon,city,category\na,p,2010-03-04T10:00:00,59.33,18.06,Stockholm,Inn";
    expect(await briefs(file)).toEqual(["a p 2010-03-04T11:00 60"]);
  });

  test("a title names the device, and an address the place", async () => {
    const sheet = [
      ["Device:", "Truck 9"],
      [],
      ["Start", "Start Address", "End"],
      ["2024-03-04 08:00", "1 Quay", "2024-03-04 09:00"],
    ];
    const { visits } = await imported(await writeWorkbook(sheet).toBuffer());
    expect([visits.map(span), visits[0].user]).toEqual([["1 Quay 03-04T08:00 03-04T09:00"], "Truck 9"]);
  });

  test("a visit with no coordinates takes the zone of its user's nearest visit, in whichever file", async () => {
    const folder = folderOf({
      1: "user,place,time\na,p,2024-03-20T00:00:00Z",
      2: lines(
        "user,place,time,lat,lon",
        "a,q,2024-03-01T00:00:00Z,59.33,18.06",
        "b,r,2024-03-20T00:00:00Z,40.7,-74",
        "a,s,2024-03-21T00:00:00Z,35.7,139.7",
      ),
    });
    expect((await importPaths([folder])).visits.map(brief)).toContain("a p 2024-03-20T09:00 540");
  });
});
