import { text } from "node:stream/consumers";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { EXPORT_FORMATS, exportPredictions, exportVisits } from "../../src/export/export.ts";
import { PREDICTIONS_EXPORT, VISITS_EXPORT } from "../../src/export/kinds.ts";
import { imported } from "../import/reading.ts";
import { opened, prediction, visit } from "../store/samples.ts";

const visits = [
  visit("=1+1", "-5", 1_500_000_000_123, {
    lat: 40.719810375488535,
    lon: -74.1,
    category: "@home",
    name: '+"A", b',
    trip: "t",
  }),
  visit("007", "=x", 1_500_000_001_000, { offsetMin: 0, lat: 51.5, lon: -0.1, name: "東京" }),
  visit("007", "p", 1_500_000_002_000, { offsetMin: 345 }),
];

test.each(EXPORT_FORMATS)("visits come back the same from %s", async (format) => {
  const store = await opened(":memory:");
  await store.addVisits([visits]);
  expect((await imported(await text(exportVisits(store, { format })))).visits).toEqual(visits);
  expect((await imported(await text(exportVisits(store, { format, user: "007" })))).visits).toEqual(visits.slice(1));
});

test("predictions are a row or a point for each place, and no cell is a formula", async () => {
  const store = await opened(":memory:");
  const place = {
    id: "=A1",
    name: " -2+3",
    category: "\t@x",
    lat: 40.7,
    lon: -74,
    probability: 0.5,
    reasons: ["+a", "b"],
  };
  const result = {
    id: "1",
    user: "@u",
    at: null,
    topology: "full",
    places: [place, { ...place, lat: null, lon: null }],
  };
  await store.savePredictions([prediction("1", "@u", { result }), prediction("paused", "@u", { result: null })]);
  const [, first, second] = Papa.parse((await text(exportPredictions(store))).trim()).data;
  expect(first).toEqual(["1", "'@u", "", "full", "1", "'=A1", "' -2+3", "'\t@x", "40.7", "-74", "0.5", "'+a; b"]);
  expect(second[4]).toBe("2");
  const { features } = JSON.parse(await text(exportPredictions(store, { format: "geojson" })));
  expect(features.map(({ geometry }) => geometry)).toEqual([{ type: "Point", coordinates: [-74, 40.7] }, null]);
});

test.each(EXPORT_FORMATS)("an export in %s is known for its kind, and a person's own file is not", async (format) => {
  const store = await opened(":memory:");
  const kindsOf = (file) => [VISITS_EXPORT, PREDICTIONS_EXPORT].map(({ opening }) => opening.test(file));
  await store.addVisits([visits]);
  const result = {
    id: "1",
    user: 'a",',
    at: null,
    topology: "full",
    places: [{ id: "p", lat: 1, lon: 2, reasons: [] }],
  };
  await store.savePredictions([prediction("1", "a", { result })]);
  expect(kindsOf(await text(exportVisits(store, { format })))).toEqual([true, false]);
  expect(kindsOf(await text(exportPredictions(store, { format })))).toEqual([false, true]);
  const own = {
    csv: "user,place,at,lat,lon\n",
    jsonl: '{"user":"a","place":"p","at":"2024"}\n',
    geojson: '{"type":"FeatureCollection","features":[\n{"type":"Feature"',
  };
  expect(kindsOf(own[format])).toEqual([false, false]);
});

test("a stay's end is exported on its own clock", async () => {
  const store = await opened(":memory:");
  await store.addVisits([[visit("a", "p", 1_500_000_000_000, { offsetMin: 60, untilMs: 1_500_003_600_000 })]]);
  const row = JSON.parse(await text(exportVisits(store, { format: "jsonl" })));
  expect([row.at, row.until]).toEqual(["2017-07-14T03:40:00+01:00", "2017-07-14T04:40:00+01:00"]);
});

test.each([exportVisits, exportPredictions])("an unknown user is refused before anything is written", async (read) => {
  const store = await opened(":memory:");
  await store.addVisits([visits]);
  for (const user of ["typo", ""]) {
    await expect(read(store, { user })[Symbol.asyncIterator]().next()).rejects.toThrow(`There is no user "${user}"`);
  }
});
