import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { formatInstant, HOUR_MS } from "../../src/domain/time.ts";
import { exportVisits } from "../../src/export/export.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { visit } from "../store/samples.ts";
import { logArbitrary, START_MS } from "../support/logs.ts";

async function holding(visits, options = {}, source = {}) {
  const whither = await Whither.open({ workspace: ":memory:", ...options });
  onTestFinished(() => whither.close());
  await whither.store.importVisits([visits], { files: [], ...source });
  return whither;
}

async function exported({ store }) {
  let text = "";
  for await (const part of exportVisits(store)) text += part;
  return text;
}

async function outcome(whither) {
  const predictions = [];
  for (const query of [{ user: "a" }, { user: "b", at: formatInstant(START_MS + 150 * HOUR_MS) }]) {
    const { id: _, ...prediction } = await whither.preview({ ...query, top: 30 });
    predictions.push(prediction);
  }
  return { predictions, visits: await exported(whither), lessons: (await whither.store.status()).lessons };
}

const retold = fc.constantFrom("stop", "replace", "keep-both");
const actions = fc.oneof(
  fc.record({ log: logArbitrary(0, 120, 1), retold, stayMs: fc.constantFrom(null, 2 * HOUR_MS) }),
  fc.record({ shiftMs: fc.constantFrom(0, 1000, 5 * HOUR_MS), retold, stayMs: fc.constantFrom(null, HOUR_MS) }),
  fc.record({ observed: logArbitrary(0, 120, 1) }),
  fc.record({ removed: fc.nat() }),
);

test("any imports, observations and removals, undone in any order, leave the export and the predictions", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(
    logArbitrary(0, 100, 20),
    fc.array(actions, { maxLength: 6, minLength: 2 }),
    fc.nat(),
    async (base, steps, order) => {
      const whither = await holding(base);
      const before = await outcome(whither);
      const [imports, observed, added] = [[], [], []];
      const remove = ({ user, place, atMs }) =>
        whither.visits
          .remove({ user, place, at: formatInstant(atMs) })
          .catch((error) => void expect(error.code).toBe("not-found"));
      const isBase = (one) =>
        base.some(({ user, place, atMs }) => user === one.user && place === one.place && atMs === one.atMs);
      for (const [at, step] of steps.entries()) {
        if (step.observed) {
          // Odd milliseconds keep an observed visit apart from every imported one.
          const one = { ...step.observed[0], atMs: step.observed[0].atMs + 1234_567 + at };
          const { lessons } = await whither.observe({ user: one.user, place: one.place, at: formatInstant(one.atMs) });
          if (lessons.length > 0) seen.add("lessons");
          observed.push(one);
        } else if (step.retold) {
          const told = step.log ?? base.map((one) => ({ ...one, atMs: one.atMs + step.shiftMs }));
          const visits = told.map((one) => ({ ...one, untilMs: step.stayMs && one.atMs + step.stayMs }));
          const done = await whither.store
            .importVisits([visits], { files: [], retold: step.retold })
            .catch((error) => void expect(error.code).toBe("overlap"));
          for (const count of ["imported", "replaced", "extended"]) if (done?.[count]) seen.add(count);
          if (done) imports.push(done.id);
          added.push(...visits.filter((one) => !isBase(one)));
        } else if (added.length > 0 && (await remove(added[step.removed % added.length]))) seen.add("removed");
        await whither.preview({ user: "a" });
      }
      while (imports.length > 0) await whither.imports.undo(imports.splice(order % imports.length, 1)[0]);
      for (const one of observed) await remove(one);
      expect(await outcome(whither)).toEqual(before);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.WHITHER_RUNS ?? 30), endOnFailure: true });
  expect([...seen].sort()).toEqual(["extended", "imported", "lessons", "removed", "replaced"]);
});

const at = (hour) => START_MS + hour * HOUR_MS;
const WEEK = Array.from({ length: 21 }, (_, index) =>
  visit("a", ["home", "work", "gym"][index % 3], at(index * 8), { offsetMin: 0 }),
);

test("removing a mistyped visit takes its place and its lessons with it", async () => {
  const whither = await holding(WEEK);
  const before = await outcome(whither);
  const key = { user: "a", at: formatInstant(at(170)).slice(0, 16) };
  const { lessons } = await whither.observe({ ...key, place: "wrok" });
  await whither.places.set("wrok", { name: "Typo" });
  expect(lessons.length).toBeGreaterThan(0);
  expect(await whither.visits.remove(key)).toEqual({ visits: 1, places: 1, lessons: lessons.length });
  expect(await outcome(whither)).toEqual(before);
  await expect(whither.visits.remove(key)).rejects.toThrow(/no visit at.*nearest are "gym" at/);
});

test("a visit to remove is found by its own clock, and by its place where the time is not enough", async () => {
  const abroad = visit("a", "tokyo", at(200), { offsetMin: 540 });
  const whither = await holding([...WEEK, abroad, { ...abroad, place: "airport" }]);
  const key = { user: "a", at: formatInstant(at(209)).slice(0, 16) };
  await expect(whither.visits.remove(key)).rejects.toThrow(/has 2 visits at that time/);
  expect(await whither.visits.remove({ ...key, place: "tokyo" })).toMatchObject({ visits: 1 });
  expect(await exported(whither)).toMatch(/airport(?!.*tokyo)/s);
});

test("corrected and merged places show in predictions, and a merged id still works", async () => {
  const whither = await holding(WEEK);
  await whither.preview({ user: "a" });
  expect(await whither.places.set("work", { name: "Office", lat: 52.5, lon: 13.4 })).toMatchObject({ name: "Office" });
  expect(await whither.places.merge("gym", "work")).toEqual({ from: "gym", into: "work", visits: 7 });
  await whither.observe({ user: "a", place: "gym", name: "Gym", at: formatInstant(at(-5)) });
  const { places } = await whither.preview({ user: "a", recent: [{ place: "gym", at: formatInstant(at(170)) }] });
  expect(places.map(({ id, name, lat }) => [id, name, lat]).sort()).toEqual([
    ["home", null, null],
    ["work", "Office", 52.5],
  ]);
  await expect(whither.places.merge("gym", "work")).rejects.toThrow("one place already");
  await expect(whither.places.set("nowhere", { name: "X" })).rejects.toThrow("No visit has the place");
  for (const wrong of [{}, { lat: 1 }, { lat: 91, lon: 0 }])
    await expect(whither.places.set("home", wrong)).rejects.toThrow("not valid");
});

test("a visit more than a day ahead of the clock is not stored", async () => {
  const whither = await holding(WEEK, { nowMs: () => at(200) });
  const key = { user: "a", place: "home" };
  await expect(whither.observe({ ...key, at: "2099-01-01T08:00" })).rejects.toThrow("in the future");
  await expect(whither.observe({ ...key, at: formatInstant(at(199)), until: "2099-01-01" })).rejects.toThrow("future");
  expect((await whither.observe({ ...key, at: formatInstant(at(223)) })).recorded).toBe(true);
  expect((await whither.store.status()).visits).toBe(WEEK.length + 1);
});

test("the zone that an import named gives a July visit its summer offset, for its own users", async () => {
  const whither = await holding([visit("a", "home", Date.UTC(2024, 0, 5))], {}, { zone: "America/New_York" });
  await whither.store.importVisits([[visit("b", "home", Date.UTC(2024, 0, 6))]], { files: [], zone: "America/Bogota" });
  for (const user of ["a", "b"]) await whither.observe({ user, place: "home", at: "2024-07-01T09:00" });
  expect(await exported(whither)).toMatch(/a,home,2024-07-01T09:00:00-04:00.*b,home,2024-07-01T09:00:00-05:00/s);
});

test("a visit that is observed again on leaving gets its end, and its note is not stored on it", async () => {
  const whither = await holding(WEEK);
  const arrival = { user: "a", place: "gym", at: "2024-03-12T18:00" };
  await whither.observe({ ...arrival, note: "leg day" });
  expect((await whither.observe({ ...arrival, until: "2024-03-12T19:30" })).recorded).toBe(false);
  const view = await whither.scenes.whole();
  expect(view.endOf(view.visitsBy("a").at(-1))).toBe(Date.parse("2024-03-12T19:30Z"));
  expect(await exported(whither)).toMatch(/^(?!.*leg day).*2024-03-12T19:30/s);
  await expect(whither.observe({ ...arrival, note: "x".repeat(501) })).rejects.toThrow("500");
});
