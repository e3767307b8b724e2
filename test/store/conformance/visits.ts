import { expect, test } from "vitest";
import { History } from "../../../src/history/history.ts";
import { openStore } from "../../../src/store/open.ts";
import { PAGE_VISITS } from "../../../src/store/visits.ts";
import { allVisits, lesson, opened, visit } from "../samples.ts";

function contentsOf(history) {
  const view = history.before(Infinity);
  const stops = view.visits().last(Infinity);
  return JSON.stringify([view.places(), stops.map((stop) => [stop.user, stop.place.id, stop.atMs, view.endOf(stop)])]);
}

/** How every store opens, and writes, pages and indexes visits. */
export function visitConformance(fresh) {
  test("refuses a missing workspace when asked not to create one", async () => {
    await expect(openStore(await fresh(), { create: false })).rejects.toThrow(/no workspace.*whither import/);
  });

  test("gives visits back exactly, in time order with ties in import order, after a reopening", async () => {
    const location = await fresh();
    const details = { lat: 40.719810375488535, lon: -1e-7, category: "Café\t\\N\n", name: "東京 '\"", trip: "007" };
    const visits = [visit("z", "9", 2000), visit("007", "1.0", 2000, details), visit("a", "b", -1500)];
    const first = await openStore(location);
    // Many rows take another way in than a few do.
    expect(await first.addVisits([[...visits, ...Array(30).fill(visits[0])]])).toEqual({ imported: 3, duplicates: 30 });
    await first.close();
    expect(await allVisits(await opened(location, { create: false }))).toEqual([visits[2], visits[0], visits[1]]);
  });

  test("pages a large span without losing or repeating a tie", async () => {
    const store = await opened(await fresh());
    const visits = Array.from({ length: PAGE_VISITS + 50 }, (_, at) => visit(`u${at % 97}`, `${-at}`, (at * 7) % 1009));
    const again = visits.slice(5, 15).map((one) => ({ ...one, name: "second", category: "second" }));
    const written = await store.addVisits([visits.slice(0, 10), visits, again]);
    expect(written).toEqual({ imported: visits.length, duplicates: 20 });
    const { everyone, counts } = (await store.history()).history.log;
    expect([everyone.length, counts.categories]).toEqual([visits.length, []]);
    expect(await store.addVisits([again])).toEqual({ imported: 0, duplicates: 10 });
    const order = (list) => list.map(({ place, name }) => place + name).join();
    expect(order(await allVisits(store)) === order(visits.toSorted((a, b) => a.atMs - b.atMs))).toBe(true);
  });

  test("a span holds only what was written in it, and writing the same again changes nothing", async () => {
    const store = await opened(await fresh());
    const places = [{ place: "p", lat: 1.5, lon: 2.5, category: null, name: "Pier" }];
    await store.addVisits([[visit("a", "p", 9)]], places);
    await store.addLessons([lesson("1", "a")]);
    const before = await store.revision();
    expect(await store.addVisits([[visit("a", "p", 9)]], places)).toEqual({ imported: 0, duplicates: 1 });
    await store.addLessons([lesson("1", "a", { text: "changed" })]);
    expect(await store.revision()).toEqual(before);

    await store.addVisits([[visit("a", "p", 3)]], [{ place: "p", lat: null, lon: null, category: "Dock", name: null }]);
    await store.addLessons([lesson("3", "a"), lesson("2", "a")]);
    const after = await store.revision();
    const pages = [];
    for await (const page of store.visits({ after: before.visits, upTo: after.visits })) pages.push(page);
    expect(pages).toEqual([[visit("a", "p", 3)]]);
    expect(await store.lessons({ after: 0, upTo: after.lessons })).toEqual(
      ["1", "3", "2"].map((id) => lesson(id, "a")),
    );
    expect(await store.places()).toEqual([{ ...places[0], category: "Dock" }]);
    expect(after.places).toBeGreaterThan(before.places);
  });

  test("keeps an index, lays later changes over it, and builds it again only when it must", async () => {
    const location = await fresh();
    const [store, other] = [await opened(location), await opened(location)];
    const visits = Array.from({ length: 2100 }, (_, at) =>
      visit(`u${at % 7}`, `p${at % 50}`, 1e6 * ((at * 11) % 2100), { name: `n${at}` }),
    );
    await store.addVisits([visits, visits.slice(0, 9)]);
    let held = await other.history();
    async function expectEdits(edits) {
      held = await other.history(held);
      const expected = contentsOf(new History(await store.places()).add(await allVisits(store)));
      for (const { history } of [held, await store.history()])
        expect([history.log.edits, contentsOf(history)]).toEqual([edits, expected]);
    }
    await store.addVisits([[visit("early", "p1", -5, { lat: 1, lon: 2 }), visit("gone", "new", 7)]]);
    await store.removeVisit(visits[0]);
    await store.endVisit(visits[1], 5e9);
    await store.correctPlace("p2", { name: "Set", category: null, lat: 3, lon: 4 });
    await expectEdits(3);
    await store.removeVisit({ user: "gone", place: "new", atMs: 7 });
    await store.addVisits([visits.map((one) => ({ ...one, atMs: one.atMs + 1 }))]);
    await expectEdits(0);
    await store.addVisits([], [{ place: "p3", lat: null, lon: null, category: "Listed", name: null }]);
    await expectEdits(0);
    await store.removeVisit(visits[9]);
    await store.forget("u3");
    await expectEdits(0);
  });

  test("writes nothing when the source throws", async () => {
    const store = await opened(await fresh());
    async function* failing() {
      yield [visit("a", "p", 1)];
      throw new Error("bad row");
    }
    await expect(store.addVisits(failing())).rejects.toThrow("bad row");
    expect(await store.addVisits([[visit("a", "p", 1)]])).toEqual({ imported: 1, duplicates: 0 });
  });

  test("a slow writer and a quick one both count for a reader that follows the revision", async () => {
    const location = await fresh();
    const [slow, quick, reader] = await Promise.all([opened(location), opened(location), opened(location)]);
    const seen = [];
    let after = 0;
    async function follow() {
      const { visits: upTo } = await reader.revision();
      for await (const page of reader.visits({ after, upTo })) seen.push(...page.map(({ user }) => user));
      after = upTo;
    }
    let overtaking = Promise.resolve({});
    async function* dawdling() {
      yield [visit("slow", "p", 1)];
      overtaking = quick.addVisits([[visit("quick", "p", 2)]]);
      await new Promise((resolve) => setTimeout(resolve, 50));
      await follow();
    }
    await slow.addVisits(dawdling());
    await overtaking;
    await follow();
    expect(seen).toEqual(["slow", "quick"]);
  });
}
