import { Command, START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { z } from "zod";
import { holdingsIn } from "../../../src/store/holdings.ts";
import { opened, prediction, visit } from "../samples.ts";
import { pausing, thread } from "../threads.ts";

/** How every store keeps and prunes runs, with their transcripts and checkpoints. */
export function runConformance(fresh) {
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
