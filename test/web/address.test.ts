import fc from "fast-check";
import { expect, it } from "vitest";
import { readTime } from "../../src/domain/time.ts";
import { fieldValueFor, fieldValueOf, formatSpan, stayOf, withOffset } from "../../src/web/clock.ts";
import { changed, formatAddress, parseAddress } from "../../src/web/state/address.ts";
import { fullNameOf, withNames } from "../../src/web/words.ts";

const SEEDED = { seed: 19 };
const text = fc.string({ unit: "grapheme" });
const stamped = fc
  .record({ atMs: fc.integer({ min: 2e8, max: 4e12 }), quarters: fc.integer({ min: -48, max: 56 }) })
  .map(({ atMs, quarters }) => ({ at: new Date(atMs).toISOString(), offsetMin: 15 * quarters }));

it("gets any state back from its address", () => {
  const fields = { user: text, note: text, topology: text, rival: text, edit: text, real: text };
  const address = fc.record({ ...fields, at: stamped.map(withOffset) }, { noNullPrototype: true });
  fc.assert(
    fc.property(address, (state) => {
      expect(parseAddress(new URL(formatAddress(state), "http://localhost").hash)).toEqual(state);
    }),
    SEEDED,
  );
});

it("writes a visit's time so that the server reads its instant, and the field its hour", () => {
  fc.assert(
    fc.property(stamped, (time) => {
      const { wallMs, offset } = readTime(withOffset(time));
      expect(wallMs - (offset === "utc" ? 0 : offset) * 60_000).toBe(Date.parse(time.at));
      expect(fieldValueFor(withOffset(time), 123)).toBe(fieldValueOf(time));
      expect(fieldValueFor(time.at, time.offsetMin)).toBe(fieldValueOf(time));
    }),
    SEEDED,
  );
});

it("drops an edit with its question and a verdict with its ranking, and neither for a rival", () => {
  const address = parseAddress("#user=me&edit=e&real=r");
  expect(changed(address, { rival: "zhmf", user: "me" })).toMatchObject({ edit: "e", real: "r" });
  expect(changed(address, { edit: "f" })).toMatchObject({ edit: "f", real: "" });
  for (const field of ["user", "at", "note", "topology"]) {
    expect(changed(address, { [field]: "other" })).toMatchObject({ edit: "", real: "" });
  }
});

it("tells of a stay only what was known at the time asked about", () => {
  const stay = { at: "2024-01-01T08:00:00Z", until: "2024-01-01T10:00:00Z" };
  const asked = (clock) => ({ at: `2024-01-01T${clock}:00Z`, offsetMin: 0 });
  expect([stayOf(stay, asked("08:25")), stayOf(stay, asked("10:00"))]).toEqual([
    "there for 25 min so far",
    "stayed 2 h",
  ]);
  expect([stayOf({ ...stay, until: null }), formatSpan(10_000), formatSpan(21 * 864e5)]).toEqual([
    undefined,
    "under a minute",
    "21 days",
  ]);
});

it("replaces opaque ids in an agent's words, and leaves readable ones alone", () => {
  const id = "ChIJN1t_tDeuEmsRUsoyG83frY4";
  const place = { id, name: "Tom's $& Co", category: "School" };
  const words = `2 of 3 visits after School ${id}, then ${id}; not 4b0588e5f964a520c9db22e3 or north-station-platform-2`;
  expect(withNames(words, new Map([[id, place]]))).toBe(
    "2 of 3 visits after Tom's $& Co, then Tom's $& Co; not #c9db or north-station-platform-2",
  );
  const unnamed = (id) => fullNameOf({ id, name: null, category: null });
  expect(["Mum's house", "123e4567-e89b-12d3-a456-426614174000"].map(unnamed)).toEqual([
    "Mum's house",
    "Unnamed place #1417",
  ]);
});
