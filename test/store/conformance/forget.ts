import { expect, test } from "vitest";
import { allVisits, lesson, opened, prediction, visit } from "../samples.ts";
import { pausing, thread } from "../threads.ts";

/** What every store deletes with a user, and what it keeps. */
export function forgetConformance(fresh) {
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
}
