import { expect, test } from "vitest";
import { seededRandom } from "../../../src/collections/random.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../src/domain/time.ts";
import { allVisits, lesson, opened, visit } from "../samples.ts";

const START_MS = Date.UTC(2024, 0, 1);
const random = seededRandom(1);
let clockMs = START_MS;
/** Three irregular lives, in which every tenth check-in is repeated twenty seconds later. */
const LOG = Array.from({ length: 90 }, (_, at) => {
  clockMs += Math.round(random() * 10_000) * 1000;
  const one = visit(`u${at % 3}`, `p${Math.floor(random() * 4)}`, clockMs);
  return at % 10 === 0 ? [one, { ...one, atMs: clockMs + 20_000 }] : [one];
}).flat();

const moved = (byMs, more = {}) => LOG.map((one) => ({ ...one, atMs: one.atMs + byMs, ...more }));
const stay = (place, fromHour, toHour) =>
  visit("a", place, START_MS + fromHour * HOUR_MS, { untilMs: START_MS + toHour * HOUR_MS });
const add = (store, visits, source = {}) => store.importVisits([visits], { files: ["log.csv"], ...source });
const lessonIds = async (store) => (await store.lessons({ after: 0, upTo: 99 })).map(({ id }) => id);

/** How every store treats imports that overlap, and takes them back. */
export function importConformance(fresh) {
  async function holding(visits, source = {}) {
    const store = await opened(await fresh());
    await add(store, visits, source);
    return store;
  }

  test("a log told again a second later, or to the minute, adds only what is new", async () => {
    const store = await holding(LOG);
    const later = visit("u0", "p0", clockMs + DAY_MS);
    expect(await add(store, [...moved(1000), later])).toMatchObject({ imported: 1, duplicates: LOG.length });
    const rounded = LOG.map((one) => ({ ...one, atMs: one.atMs - (one.atMs % MINUTE_MS) }));
    expect(await add(store, rounded)).toMatchObject({ imported: 0, duplicates: LOG.length });
    expect(await allVisits(store)).toEqual([...LOG, later]);
  });

  test.each([
    ["zone", moved(-5 * HOUR_MS, { offsetMin: 0 })],
    ["clock", moved(-5 * HOUR_MS)],
    ["time", moved(7 * MINUTE_MS)],
    ["place id", LOG.map((one) => (one.place === "p1" ? { ...one, place: "gym" } : one))],
  ])("a corrected %s stops the import with examples, and replaces or doubles when asked", async (_, corrected) => {
    const store = await holding(LOG);
    await expect(add(store, corrected)).rejects.toThrow(
      /retells \d+ stored.*"u0": stored as "p\d" at 2024.*--replace.*--keep-both/s,
    );
    expect([await allVisits(store), (await store.imports()).length]).toEqual([LOG, 1]);

    const { id, imported, replaced } = await add(store, corrected, { retold: "replace" });
    expect([await allVisits(store), replaced]).toEqual([corrected, imported]);
    expect(await store.undoImport(id)).toMatchObject({ visits: imported, restored: imported });
    expect(await allVisits(store)).toEqual(LOG);
    await add(store, corrected, { retold: "keep-both" });
    expect(await allVisits(store)).toHaveLength(LOG.length + imported);
  });

  test("a single visit is recognised after another --tz or --clock", async () => {
    const store = await holding([LOG[2]]);
    for (const offsetMin of [0, -300]) {
      await expect(add(store, [{ ...LOG[2], atMs: LOG[2].atMs - 5 * HOUR_MS, offsetMin }])).rejects.toThrow(
        "retells 1",
      );
    }
  });

  const routine = Array.from({ length: 96 }, (_, at) => visit("a", `p${at % 3}`, START_MS + at * HOUR_MS));
  test.each([
    ["a routine that goes on", routine.slice(0, 48), routine.slice(48)],
    ["a routine with some rows in both", routine.slice(0, 50), routine.slice(48)],
    ["alternate rows", LOG.filter((_, at) => at % 2 === 0), LOG.filter((_, at) => at % 2 === 1)],
    ["a return on the hour", [routine[0]], [{ ...routine[5], place: "p0" }]],
    ["a repeat that only the second has", LOG.slice(0, 1), LOG.slice(0, 2)],
  ])("two parts of one log make the whole: %s", async (_, first, second) => {
    const store = await holding(first);
    await add(store, second);
    expect(await allVisits(store)).toEqual([...new Set([...first, ...second])].sort((a, b) => a.atMs - b.atMs));
  });

  test("a stay that spans imports becomes one, keeps its lessons, and parts again", async () => {
    const parts = [stay("home", 0, 2), stay("home", 4, 6), stay("work", 7, 9)];
    const store = await holding(parts);
    await store.addLessons([lesson("l", "a", { atMs: START_MS, actual: "home" })]);
    const { id, ...counts } = await add(store, [stay("home", 2, 4), stay("work", 7.5, 8)]);
    expect(counts).toMatchObject({ imported: 0, duplicates: 1, extended: 1 });
    expect([await allVisits(store), await lessonIds(store)]).toEqual([[stay("home", 0, 6), parts[2]], ["l"]]);
    await store.undoImport(id);
    expect([await allVisits(store), await lessonIds(store)]).toEqual([parts, ["l"]]);
    await expect(add(store, [stay("cafe", 7.1, 9.1)])).rejects.toThrow("retells");
  });

  test("undo restores lessons, tables of places and zones, and refuses an unknown id", async () => {
    const entry = { place: "p0", lat: null, lon: null, category: null, name: "First" };
    const store = await holding(LOG, { places: [entry], zone: "America/New_York" });
    await store.addLessons([lesson("old", "u0", { atMs: LOG[0].atMs, actual: LOG[0].place })]);
    const corrected = moved(-5 * HOUR_MS, { offsetMin: 0 });
    const { id } = await add(store, corrected, {
      retold: "replace",
      places: [{ ...entry, name: "Second" }],
      zone: "UTC",
    });
    await store.addLessons([lesson("new", "u0", { atMs: corrected[0].atMs, level: "activity" })]);
    const state = async () => [await lessonIds(store), (await store.places())[0].name, (await store.zones()).get("u0")];
    expect(await state()).toEqual([["new"], "Second", "UTC"]);
    await store.undoImport(id);
    expect(await state()).toEqual([["old"], "First", "America/New_York"]);
    for (const gone of [id, "x"]) await expect(store.undoImport(gone)).rejects.toThrow("There is no import");
  });

  test("undoing an earlier import leaves what later ones hold", async () => {
    const store = await holding(LOG.slice(0, 60));
    await add(store, LOG.slice(40));
    expect(await store.undoImport("1")).toMatchObject({ visits: 40, kept: 20 });
    expect(await allVisits(store)).toEqual(LOG.slice(40));

    const [once, twice] = [7, 14].map((minutes) => moved(minutes * MINUTE_MS).slice(40));
    const middle = await add(store, once, { retold: "replace" });
    const last = await add(store, twice, { retold: "replace" });
    await store.undoImport(middle.id);
    expect(await allVisits(store)).toEqual(twice);
    await store.undoImport(last.id);
    expect(await allVisits(store)).toEqual(LOG.slice(40));
    await store.undoImport("2");
    expect(await allVisits(store)).toEqual([]);
  });

  test("a correction and a merge outlast later imports", async () => {
    const gym = { name: "Gym", lat: 1, lon: 2 };
    const visits = [visit("a", "typo", 1, { name: "Gmy" }), visit("a", "gym", 9e8, gym), visit("a", "typo", 9e8)];
    const store = await holding(visits);
    await store.addLessons([
      lesson("moot", "a", { predicted: "gym", actual: "typo" }),
      lesson("kept", "a", { actual: "typo" }),
    ]);
    expect(await store.mergePlaces("typo", "gym")).toBe(2);
    await store.correctPlace("gym", { name: null, category: "Sport", lat: null, lon: null });
    expect(await add(store, [...visits, visit("a", "typo", 2e9)])).toMatchObject({ imported: 1, duplicates: 3 });
    expect(await allVisits(store)).toEqual(
      [1, 9e8, 2e9].map((atMs) => visit("a", "gym", atMs, { ...gym, category: "Sport" })),
    );
    expect(await store.lessons({ after: 0, upTo: 9 })).toMatchObject([{ id: "kept", actual: "gym" }]);
  });

  test("forget reaches what an import set aside, and the name of their file", async () => {
    const store = await holding(LOG, { files: ["logs/u0.csv", "logs/u1.csv"] });
    const { id } = await add(store, moved(7 * MINUTE_MS), { retold: "replace" });
    await store.forget("u0");
    await store.undoImport(id);
    expect(await allVisits(store)).toEqual(LOG.filter(({ user }) => user !== "u0"));
    expect((await store.imports())[0].files).toEqual(["logs/u1.csv"]);
  });
}
