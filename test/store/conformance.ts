import { Command, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { z } from "zod";
import { History } from "../../src/history/history.ts";
import { copyWorkspace } from "../../src/store/copy.ts";
import { holdingsIn } from "../../src/store/holdings.ts";
import { openStore } from "../../src/store/open.ts";
import { PAGE_VISITS } from "../../src/store/visits.ts";
import { scratchFolder } from "../support/scratch.ts";
import { importConformance } from "./importing.ts";
import { allVisits, lesson, opened, prediction, visit } from "./samples.ts";

export { opened };

/** A graph that pauses once, so that its thread holds checkpoints and pending writes. */
export function pausing({ checkpointer }) {
  return new StateGraph(z.object({ note: z.string(), place: z.string().optional() }))
    .addNode("ask", ({ note }) => ({ note: `${note} ${interrupt(note)}` }))
    .addEdge(START, "ask")
    .addEdge("ask", END)
    .compile({ checkpointer });
}

function contentsOf(history) {
  const view = history.before(Infinity);
  const stops = view.visits().last(Infinity);
  return JSON.stringify([view.places(), stops.map((stop) => [stop.user, stop.place.id, stop.atMs, view.endOf(stop)])]);
}

export const thread = (id) => ({ configurable: { thread_id: id } });

/** What every store must do. `fresh` gives a location that holds no workspace yet. */
export function storeConformance(fresh) {
  importConformance(fresh);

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

  test("keeps the latest of each fitted kind, and replies by key", async () => {
    const store = await opened(await fresh());
    const sid = { kind: "sid", reachMs: 1355000000000, data: { codes: [1] } };
    await store.saveFitted([{ kind: "local", reachMs: 1, data: [0.1] }, sid]);
    await store.saveFitted([{ kind: "local", reachMs: 2, data: [0.2] }]);
    expect(await store.fitted()).toEqual([{ kind: "local", reachMs: 2, data: [0.2] }, sid]);
    await store.saveReply("k", { text: "\u0000" }, ["a"]);
    expect([await store.reply("k"), await store.reply("other")]).toEqual([{ text: "\u0000" }, undefined]);
  });

  test("finds the last finished prediction for a user and time", async () => {
    const store = await opened(await fresh());
    const paused = prediction("paused", "a", { createdMs: 9, result: null });
    await store.savePredictions([prediction("z", "a"), prediction("y", "a"), paused]);
    await store.savePredictions([prediction("next", "a", { atMs: null })]);
    expect(await store.latestPrediction("a", 1000)).toEqual(prediction("y", "a"));
    expect((await store.latestPrediction("a", null)).id).toBe("next");
    expect(await store.latestPrediction("b", 1000)).toBeUndefined();
    expect(await store.prediction("paused")).toEqual(paused);
    await store.savePredictions([{ ...paused, result: { done: true } }]);
    expect((await store.latestPrediction("a", 1000)).result).toEqual({ done: true });
  });

  test("prunes by age and by count, with the checkpoints, and never writes a pruned run back", async () => {
    const store = await opened(await fresh());
    await store.savePredictions([1, 2, 3, 4].map((createdMs) => prediction(`t${createdMs}`, "a", { createdMs })));
    for (const id of ["t1", "t4"]) await pausing(store).invoke({ note: id }, thread(id));
    expect(await store.prune({})).toBe(0);
    expect(await store.prune({ beforeMs: 2, keep: 9 })).toBe(1);
    expect(await store.prune({ keep: 2 })).toBe(1);
    expect([await store.finishPrediction("t2", {}), await store.finishPrediction("t3", { n: 3 })]).toEqual([
      false,
      true,
    ]);
    const left = [];
    for await (const page of store.predictions("a")) left.push(...page.map(({ id, result }) => [id, result.n]));
    expect(left).toEqual([
      ["t3", 3],
      ["t4", undefined],
    ]);
    expect(await store.checkpointer.getTuple(thread("t1"))).toBeUndefined();
    expect(await store.checkpointer.getTuple(thread("t4"))).toBeDefined();
  });

  test("a what-if is never the latest prediction, and a maker prunes only its own runs", async () => {
    const store = await opened(await fresh());
    const served = ["s1", "s2"].map((id) => prediction(id, "a", { madeBy: "serve" }));
    await store.savePredictions([prediction("own", "a"), ...served, prediction("fork", "a")]);
    await store.markEdited("fork");
    expect((await store.latestPrediction("a", 1000)).id).toBe("s2");
    expect(await store.prune({ keep: 1, madeBy: "serve" })).toBe(1);
    expect(await store.prune({ beforeMs: 9, madeBy: "serve" })).toBe(1);
    expect((await store.latestPrediction("a", 1000)).id).toBe("own");
  });

  test("a transcript goes with its run, and forget goes by all that the run has held", async () => {
    const store = await opened(await fresh());
    await store.addVisits([[visit("peer", "p", 1)]]);
    await store.savePredictions([prediction("t", "a"), prediction("other", "a")]);
    await store.saveTranscript("t", [1], holdingsIn([], ["peer"]));
    for (const id of ["t", "other", "gone"]) await store.saveTranscript(id, [{ reply: "東京" }], holdingsIn([]));
    const transcripts = () => Promise.all(["t", "other", "gone"].map((id) => store.transcript(id)));
    expect(await transcripts()).toEqual([[{ reply: "東京" }], [{ reply: "東京" }], undefined]);
    await store.forget("peer");
    expect((await transcripts()).map(Boolean)).toEqual([false, true, false]);
    await store.prune({ keep: 0 });
    expect(await store.transcript("other")).toBeUndefined();
  });

  test("removes one lesson", async () => {
    const store = await opened(await fresh());
    await store.addLessons([lesson("1", "a"), lesson("2", "a")]);
    expect([await store.removeLesson("1"), await store.removeLesson("1")]).toEqual([true, false]);
    expect(await store.lessons({ after: 0, upTo: 2 })).toEqual([lesson("2", "a")]);
  });

  test("forgets a user and whatever holds a place that only they visited, and nothing else", async () => {
    const store = await opened(await fresh());
    const entry = (place, name) => ({ place, name, lat: null, lon: null, category: null });
    const home = { name: "Home (private)" };
    await store.addVisits(
      [[visit("1", "2", 1), visit("1", "7", 2, { name: "Home" }), visit("1", "1", 3, home), visit("2", "1", 4, home)]],
      [entry("2", 'Dr. "Zed" Clinic'), entry("1", "Shared"), entry("9", "Unvisited")],
    );
    const kept = { predicted: "1", actual: "1", text: "2 visits to Home (private)" };
    await store.addLessons([
      lesson("own", "1", kept),
      lesson("about", "3", { predicted: "7" }),
      lesson("kept", "2", kept),
    ]);
    await store.saveFitted([
      { kind: "local", reachMs: 4, data: [1, 2] },
      { kind: "sid", reachMs: 4, users: ["1"], data: {} },
    ]);
    await store.saveReply("shared", "fine", ["1"]);
    await store.saveReply("shared", "fine", ["3"]);
    await store.saveReply("about", { text: 'Try\nDr. "Zed" Clinic.' }, ["3"]);
    await store.saveReply("kept", "fine", ["3", "11"]);
    const paused = ["own", "about", "kept"].map((id) => prediction(id, id === "own" ? "1" : "3", { result: null }));
    await store.savePredictions([...paused, prediction("listed", "3", { result: { places: [{ id: "7" }] } })]);
    for (const [id, place] of [
      ["own", "x"],
      ["about", "7"],
      ["kept", "1"],
    ])
      await pausing(store).invoke({ note: "2", place }, thread(id));
    const { epoch } = await store.revision();

    expect(await store.forget("1")).toMatchObject({
      visits: 3,
      places: 2,
      lessons: 2,
      predictions: 3,
      replies: 2,
      fitted: ["sid"],
    });
    const revision = await store.revision();
    expect(revision.epoch).toBeGreaterThan(epoch);
    expect(await allVisits(store)).toEqual([visit("2", "1", 4, home)]);
    expect((await store.places()).map(({ name }) => name)).toEqual(["Shared", "Unvisited"]);
    expect(await store.lessons({ after: 0, upTo: revision.lessons })).toEqual([lesson("kept", "2", kept)]);
    expect(await store.reply("kept")).toBe("fine");
    const threads = await Promise.all(paused.map(({ id }) => store.checkpointer.getTuple(thread(id))));
    expect(threads.map(Boolean)).toEqual([false, false, true]);
    expect(await store.status()).toMatchObject({
      visits: 1,
      users: 1,
      lessons: 1,
      predictions: 0,
      unfinishedRuns: 1,
      fitted: [{ kind: "local" }],
    });
  });

  test("copies everything to a folder and back, and refuses a target that is in use", async () => {
    const [from, between, to] = [await fresh(), scratchFolder(), await fresh()];
    const source = await opened(from);
    const visits = Array.from({ length: 600 }, (_, at) => visit("a\\b", `p${-at}`, at % 5, { lat: at / 7, lon: 0 }));
    await source.addVisits(
      [visits],
      visits.map(({ place }) => ({ place, lat: 1, lon: 2, category: null, name: "\t" })),
    );
    await source.addLessons([lesson("1", "a")]);
    await source.saveFitted([{ kind: "local", reachMs: 1, data: [0.1] }]);
    await source.saveReply("k", "reply", ["a"]);
    await source.savePredictions([prediction("t", "a", { result: null })]);
    await pausing(source).invoke({ note: "to" }, thread("t"));
    await source.saveTranscript("t", ["step"], holdingsIn([]));
    await source.correctPlace("p0", { lat: null, lon: null, category: null, name: "Set" });
    const before = await allVisits(source);
    await source.importVisits([[{ ...visits[1], untilMs: 99 }]], { files: [], zone: "UTC" });

    await copyWorkspace(from, between);
    const { location, bytes, ...status } = await copyWorkspace(between, to);
    expect(await source.status()).toMatchObject(status);
    const target = await opened(to);
    expect(await allVisits(target)).toEqual(await allVisits(source));
    expect(await target.places()).toEqual(await source.places());
    expect(await pausing(target).invoke(new Command({ resume: "work" }), thread("t"))).toEqual({ note: "to work" });
    expect([await target.transcript("t"), await target.zones()]).toEqual([["step"], await source.zones()]);
    await target.undoImport("1");
    expect(await allVisits(target)).toEqual(before);
    await target.savePredictions([prediction("new", "a")]);
    expect(await target.addVisits([[visit("b", "p", 1)]])).toEqual({ imported: 1, duplicates: 0 });
    await expect(copyWorkspace(from, to)).rejects.toThrow("is not empty");
  });

  test("a resting run's thread is packed, reads the same, and goes on through another store", async () => {
    const location = await fresh();
    const [store, other] = [await opened(location), await opened(location)];
    async function tuplesIn(checkpointer) {
      const tuples = [];
      for await (const { checkpoint, metadata, pendingWrites } of checkpointer.list(thread("t"))) {
        // PostgreSQL leaves out a channel that was never written.
        checkpoint.channel_values.__pregel_tasks ??= [];
        tuples.push({
          checkpoint,
          metadata,
          pendingWrites: pendingWrites.map((write) => JSON.stringify(write)).sort(),
        });
      }
      return tuples;
    }
    await store.savePredictions([prediction("t", "a", { result: null })]);
    for (const [via, input] of [
      [store, { note: "to", place: "pier" }],
      [other, new Command({ resume: "work" })],
    ]) {
      await pausing(via).invoke(input, thread("t"));
      const written = await tuplesIn(via.checkpointer.inner);
      await via.saveTranscript("t", [], holdingsIn([]));
      expect([await tuplesIn(store.checkpointer), await tuplesIn(store.checkpointer.inner)]).toEqual([written, []]);
    }
    expect((await pausing(store).getState(thread("t"))).values).toEqual({ note: "to work", place: "pier" });
    expect((await store.holdings("t")).places).toContain("pier");
  });

  test("a checkpoint gives back values that JSON alone cannot carry", async () => {
    const store = await opened(await fresh());
    const graph = new StateGraph(z.object({ kept: z.any() }))
      .addNode("pass", () => ({}))
      .addEdge(START, "pass")
      .compile({ checkpointer: store.checkpointer });
    const kept = { set: new Set([1]), list: [undefined], plain: { text: "東京" } };
    await store.savePredictions([prediction("t", "a")]);
    await graph.invoke({ kept }, thread("t"));
    await store.saveTranscript("t", [], holdingsIn([]));
    expect((await graph.getState(thread("t"))).values).toEqual({ kept });
  });

  test("a run paused through one store resumes through another", async () => {
    const location = await fresh();
    await pausing(await opened(location)).invoke({ note: "to" }, thread("t"));
    const resumed = await pausing(await opened(location)).invoke(new Command({ resume: "work" }), thread("t"));
    expect(resumed).toEqual({ note: "to work" });
  });
}
