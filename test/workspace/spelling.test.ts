import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { oneSpelling } from "../../src/domain/spelling.ts";
import { exportVisits } from "../../src/export/export.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchPaths } from "../support/scratch.ts";

const pathOf = scratchPaths();

async function imported(rows) {
  writeFileSync(pathOf("visits.jsonl"), rows.map((row) => JSON.stringify(row)).join("\n"));
  const whither = await Whither.open({ workspace: ":memory:" });
  onTestFinished(() => whither.close());
  await whither.import([pathOf("visits.jsonl")]);
  return whither;
}

test.each(["Zoe\u0308", " Zoë ", "Zoë\u00a0B", "Zoë\tB", "Zoë\u0000"])(
  "the id %j names the same person and place in a query, a visit, an export and forget as in a file",
  async (id) => {
    const visit = { user: id, place: id, at: "2024-01-15T12:30:00Z", category: id };
    const whither = await imported([visit]);
    const { historyLength, places } = await whither.predict({ user: id });
    expect([historyLength, places[0].id]).toEqual([1, oneSpelling(id)]);
    expect((await whither.observe(visit)).recorded).toBe(false);
    await whither.observe({ ...visit, place: "other", at: "2024-01-16T12:30:00Z" });
    expect(await whither.store.status()).toMatchObject({ users: 1, places: 2, categories: 1 });
    expect(await text(exportVisits(whither.store, { user: id }))).toContain("other");
    expect((await whither.forget(id)).visits).toBe(2);
  },
);

test("a posted visit at 0, 0 has no coordinates, as in a file", async () => {
  const visit = { user: "a", place: "filed", at: "2024-01-15T12:30:00Z", lat: 0, lon: 0 };
  const whither = await imported([visit]);
  await whither.observe({ ...visit, place: "posted" });
  expect(await whither.store.status()).toMatchObject({ visits: 2, locatedVisits: 0 });
});

test("spelling a text twice changes nothing more", () => {
  const unit = fc.oneof(fc.string({ unit: "binary", maxLength: 1 }), fc.constantFrom(..." e\u0308\u200b\u2000\0"));
  const isSettled = (typed) => oneSpelling(oneSpelling(typed)) === oneSpelling(typed);
  fc.assert(fc.property(fc.string({ unit }), isSettled), { seed: 1, numRuns: 2000 });
});

test("an id inside a spreadsheet's guard is spelled like any other", async () => {
  const whither = await imported([{ user: '=" 007 "', place: "p", at: "2024-01-15T12:30:00Z" }]);
  expect((await whither.predict({ user: "007" })).historyLength).toBe(1);
});
