import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HOUR_MS } from "../../src/domain/time.ts";
import { casesOf, questionOf } from "../../src/eval/cases.ts";
import { type Part, type Row, readDataset } from "../../src/eval/dataset.ts";
import { studyOf } from "../../src/eval/protocols.ts";
import { PROTOCOLS, type SettingsInput, settle } from "../../src/eval/settings.ts";
import { scratchPaths } from "../support/scratch.ts";
import { CITY, writeVisits } from "./city.ts";

const path = scratchPaths();

function row(user: string, place: string, hour: number, part?: Part): Row {
  return {
    user,
    place,
    atMs: hour * HOUR_MS,
    offsetMin: 0,
    lat: null,
    lon: null,
    category: null,
    name: null,
    trip: null,
    part,
  };
}

function study(rows: Row[], settings: Partial<SettingsInput>) {
  const dataset = {
    rows: rows.toSorted((a, b) => a.atMs - b.atMs),
    places: [],
    presplit: Boolean(rows[0]!.part),
    rejected: 0,
    hash: "",
  };
  return studyOf(dataset, settle({ files: ["x"], ...settings }));
}

const named = (rows: Row[]) => rows.map(({ user, place, atMs }) => `${user} ${place} ${atMs / HOUR_MS}`);
const dropped = ({ dropped }: ReturnType<typeof study>) =>
  dropped.filter(({ count }) => count > 0).map(({ what, count }) => `${count} ${what}`);

const SPLIT = [
  ...[row("a", "home", 0, "train"), row("a", "work", 1, "train"), row("b", "home", 2, "train")],
  ...[row("a", "home", 100, "val"), row("a", "work", 101, "val"), row("a", "gym", 190, "val")],
  ...[row("a", "work", 200, "test"), row("a", "work", 300, "test"), row("a", "home", 301, "test")],
  ...[row("b", "home", 302, "test"), row("b", "work", 303, "test"), row("c", "work", 304, "test")],
];

describe("cases", () => {
  test("every-visit asks about each visit that has an earlier one", () => {
    const result = study([...SPLIT, row("b", "work", 303, "test")], {});
    expect(named(result.targets)).toEqual(["a work 200", "a work 300", "a home 301", "b home 302", "b work 303"]);
    expect(dropped(result)).toEqual(["1 duplicate visits", "1 cases whose user has no earlier visit"]);
  });

  test("trip-end gives a trip to its last visit's split, and knows only non-first training visits", () => {
    expect(named(study(SPLIT, { protocol: "trip-end", split: "val" }).targets)).toEqual(["a work 101"]);
    const result = study(SPLIT, { protocol: "trip-end" });
    expect(named(result.targets)).toEqual(["a work 200"]);
    expect(dropped(result)).toEqual([
      "1 cases whose user is not in training",
      "1 cases whose place is not in training",
    ]);
  });

  test("user-end asks about each training user's last visit, and validates on the one before", () => {
    expect(named(study(SPLIT, { protocol: "user-end" }).targets)).toEqual(["a home 301", "b work 303"]);
    expect(named(study(SPLIT, { protocol: "user-end", split: "val" }).targets)).toEqual(["a work 300", "b home 302"]);
  });

  test("the ten-visit filter takes places first, then users, once", () => {
    const visits = (user: string, place: string, count: number) =>
      Array.from({ length: count }, (_, hour) => row(user, place, hour));
    const result = study(
      [...visits("a", "x", 10), ...visits("a", "y", 1), ...visits("b", "y", 9), ...visits("b", "z", 9)],
      { protocol: "user-end" },
    );
    expect(dropped(result)).toEqual(["9 visits to places with under 10", "9 visits by users with under 10"]);
    expect(result.rows).toHaveLength(11);
  });

  test("unseen users are 30%, seeded, scored and absent from training", () => {
    const trips = Array.from({ length: 10 }, (_, user) =>
      SPLIT.filter((visit) => visit.user === "a").map((visit) => ({ ...visit, user: `u${user}` })),
    ).flat();
    const usersOf = (rows: Row[]) => [...new Set(rows.map(({ user }) => user))];
    const { targets, training } = study(trips, { protocol: "unseen-users" });
    expect([usersOf(targets).length, usersOf(training).length, usersOf([...targets, ...training]).length]).toEqual([
      3, 7, 10,
    ]);
    expect(usersOf(study(trips, { protocol: "unseen-users", seed: 3 }).targets)).not.toEqual(usersOf(targets));
  });

  test("under any protocol, training ends before the first case", () => {
    const visit = fc.tuple(fc.constantFrom("a", "b", "c"), fc.constantFrom("x", "y"), fc.nat(60));
    let scored = 0;
    const property = fc.property(
      fc.array(visit, { minLength: 60, maxLength: 120 }),
      fc.constantFrom(...PROTOCOLS),
      (visits, protocol) => {
        const { targets, training } = study(
          visits.map((fields) => row(...fields)),
          { protocol },
        );
        scored += targets.length;
        return targets.every((target) => training.every(({ atMs }) => atMs < target.atMs));
      },
    );
    fc.assert(property, { seed: 1 });
    expect(scored).toBeGreaterThan(100);
  });
});

describe("questions", () => {
  const result = study(SPLIT, {});
  const item = casesOf(result, true)[2]!;
  const ask = (settings: Partial<SettingsInput>) =>
    questionOf(item, settle({ files: ["x"], ...settings }), result.frozenAtMs);

  test("a hidden time ends the view just after the previous visit", () => {
    expect(ask({})).toEqual({ user: "a", top: 20, at: "1970-01-13T13:00:00Z" });
    expect(ask({ time: "hidden" })).toEqual({ user: "a", top: 20, asOf: "1970-01-13T12:00:00.001Z" });
  });

  test("frozen history ends where the test part starts, plus the current trip", () => {
    expect(ask({ protocol: "intent-poi" })).toMatchObject({
      asOf: "1970-01-09T08:00:00Z",
      recent: [{ place: "work", at: "1970-01-13T12:00:00+00:00" }],
    });
  });
});

test("three files are a split only if their names say so, in any order", async () => {
  const write = (names: string[]) =>
    names.map((name, at) => writeVisits(path(name), CITY.slice(at * 50, at * 50 + 50)));
  const { presplit, rows } = await readDataset(write(["NYC_train.csv", "NYC_val.csv", "NYC_test.csv"]).reverse());
  expect([presplit, rows[0]!.part, rows[75]!.part, rows.at(-1)!.part]).toEqual([true, "train", "val", "test"]);
  expect((await readDataset(write(["trains.csv", "valley.csv", "latest.csv"]))).presplit).toBe(false);
});

test.each([
  [{ protocol: "unseen-users", fit: false }, /shipped weights/],
  [{ protocol: "unseen-users", memory: "online" }, /stay out of memory/],
  [{ protocol: "intent-poi", memory: "online" }, /frozen history/],
])("settings that would mislead are refused: %o", (settings, message) => {
  expect(() => settle({ files: ["x"], ...settings })).toThrow(message);
});
