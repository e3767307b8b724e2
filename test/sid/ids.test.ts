import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/collections/random.ts";
import { DAY_MS } from "../../src/domain/time.ts";
import { History } from "../../src/history/history.ts";
import { withRecent } from "../../src/history/with-recent.ts";
import { reportIds } from "../../src/sid/id-report.ts";
import { nearestTo } from "../../src/sid/nearest-id.ts";
import { formatId, parseId, withSuffixes } from "../../src/sid/semantic-id.ts";
import { SidModel } from "../../src/sid/sid-model.ts";
import { trainSid } from "../../src/sid/train-sid.ts";
import { QUICK, SPLIT_MS, START_MS, townVisits, viewOf, visitAt } from "./town.ts";

const IDS_ONLY = { ...QUICK, generator: false };
const visits = townVisits();
const newCafe = (name, days, user = "u3") =>
  visitAt(user, name, SPLIT_MS + days * DAY_MS, { category: "Cafe", lat: 48.1, lon: 11.5 });
const tableOf = (model, view) =>
  Object.fromEntries(
    model.table
      .asOf(view)
      .under([])
      .map(({ place, id }) => [place.id, formatId(id)]),
  );

const fitted = await trainSid(viewOf(visits, SPLIT_MS), IDS_ONLY);

describe("training", () => {
  test("gives every place its own id, and groups places by kind", () => {
    const { report, ids } = fitted.data;
    expect(new Set(ids.places.map(([, id]) => formatId(id))).size).toBe(80);
    expect(ids.places.filter(([, id]) => id.length === 4)).toHaveLength(report.suffixed);
    expect(report.levels[0].usage).toBe(1);
    expect(report.levels[0].purity).toBeGreaterThan(1.5 * report.levels[0].shuffledPurity);
  });

  test("repeats under one seed, whatever comes after the cutoff", async () => {
    const past = visits.filter(({ atMs }) => atMs < SPLIT_MS);
    expect(await trainSid(viewOf(past), IDS_ONLY)).toEqual(fitted);
    expect(fitted.reachMs).toBe(past.at(-1).atMs);
  });

  test("refuses too few places, a collapse, and a generator with no sequences", async () => {
    await expect(trainSid(viewOf(visits.slice(0, 5)))).rejects.toThrow(/at least 8 visited places.* has 4/);
    const alike = Array.from({ length: 40 }, (_, day) => visitAt("u", `p${day}`, START_MS + day * DAY_MS));
    await expect(trainSid(viewOf(alike), { idEpochs: 3 })).rejects.toThrow(/collapsed: 40 places got 1 distinct/);
    const strangers = alike.map((visit) => ({ ...visit, user: visit.place }));
    await expect(trainSid(viewOf(strangers))).rejects.toThrow(/No user has two visits/);
    await expect(trainSid(viewOf(visits), { diversity: 2 })).rejects.toThrow(/"diversity"/);
  });

  test("states a smaller model, and what the ids lack", async () => {
    const bare = visits.map(({ user, place, atMs }) => visitAt(user, place, atMs));
    const { report } = (await trainSid(viewOf(bare), { idEpochs: 20, generator: false })).data;
    expect(report.notes.join(" ")).toMatch(/20 codes in place of 32.*No place has a category.*No place has coord/);
    expect(report.levels[0].purity).toBeNull();
    expect(report.unique).toBeGreaterThan(40);
  });
});

describe("a place added later", () => {
  const added = [newCafe("new-1", 1), newCafe("new-2", 2)];

  test("has the same id after a reload, like every other", () => {
    const reloaded = new SidModel(JSON.parse(JSON.stringify(fitted)));
    const table = tableOf(new SidModel(fitted), viewOf([...visits, ...added]));
    expect(tableOf(reloaded, viewOf([...visits, ...added]))).toEqual(table);
    expect(new Set(Object.values(table)).size).toBe(82);
  });

  test("starts like places of its kind", () => {
    const view = viewOf([...visits, newCafe("new-1", 1 + 8 / 24)]);
    const ids = new SidModel(fitted).table.asOf(view);
    const kin = ids.under(ids.entryOf(view.place("new-1")).id.slice(0, 1));
    expect(kin.filter(({ place }) => place.category === "Cafe").length).toBeGreaterThan(kin.length / 2);
  });

  test("changes no id, and keeps its own through later visits and back-dated places", () => {
    const model = new SidModel(fitted);
    const history = new History().add(visits);
    let table = tableOf(model, history.before(Infinity));
    const more = [added[1], added[0], newCafe("new-2", 3.5, "u9"), newCafe("new-3", -30), newCafe("new-4", 9)];
    for (const visit of more) {
      const next = tableOf(model, history.add([visit]).before(Infinity));
      expect(next).toEqual({ [visit.place]: expect.stringMatching(/<d_\d{4}>$/), ...table });
      table = next;
    }
  });

  test("is absent from earlier views, even once a later one has been opened", () => {
    const model = new SidModel(fitted);
    const view = viewOf([...visits, ...added]);
    model.table.asOf(view);
    const [early, clean] = [model.table.asOf(view.before(SPLIT_MS)), new SidModel(fitted).table.asOf(viewOf(visits))];
    expect(early.under([])).toHaveLength(80);
    expect(early.branches([])).toEqual(clean.branches([]));
  });

  test("has the same id given inline as stored", () => {
    const model = new SidModel(fitted);
    const view = withRecent(viewOf(visits), "u3", [newCafe("new-1", 7), newCafe("new-1", 7.5)]);
    const inline = formatId(model.table.asOf(view).of(view.visitsBy("u3").at(-1)));
    expect(inline).toBe(tableOf(model, viewOf([...visits, newCafe("new-1", 7)]))["new-1"]);
  });
});

test("a real id maps to its place, and an invented one to the longest real prefix", () => {
  const view = viewOf(visits);
  const ids = new SidModel(fitted).table.asOf(view);
  for (const { place, id } of ids.under([])) {
    expect(nearestTo(id, ids, []).place).toBe(place);
    expect(nearestTo([id[0], id[1], 99], ids, []).id.slice(0, 2)).toEqual(id.slice(0, 2));
    expect(nearestTo([id[0], 99], ids, view.visitsTo(place).last(1)).place).toBe(place);
  }
  expect(nearestTo([99, 0, 0], ids, view.visits().last(5))).toBeUndefined();
  expect(nearestTo([], ids, [])).toBeUndefined();
});

test("suffixes make ids distinct and go to colliding places only, and ids survive as text", () => {
  const code = fc.array(fc.nat(2), { minLength: 3, maxLength: 3 });
  const holds = (codes) => {
    const ids = withSuffixes(codes);
    expect(new Set(ids.map(formatId)).size).toBe(codes.length);
    ids.forEach((id, at) => {
      expect(id.length === 4).toBe(codes.some((other, where) => where !== at && `${other}` === `${codes[at]}`));
      expect(parseId(`It is ${formatId(id)}, or <a_9><b_9>.`)).toEqual(id);
    });
  };
  fc.assert(fc.property(fc.array(code), holds), { seed: 1 });
  expect(parseId("the data_1 cafe")).toEqual([]);
});

test("the report counts codes, collisions and purity", () => {
  const codes = ["000", "000", "000", "011", "111"].map((digits) => [...digits].map(Number));
  const report = reportIds(codes, ["Bar", "Bar", "Gym", "Gym", "Uncategorised"], 4, seededRandom(1));
  expect(report).toMatchObject({ places: 5, unique: 3, collisions: 1, suffixed: 3 });
  expect(report.levels).toMatchObject([{ used: 2, usage: 0.5, purity: 0.5 }, { purity: 0.75 }, { purity: 0.75 }]);
});
