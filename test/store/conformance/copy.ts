import { Command } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { copyWorkspace } from "../../../src/store/copy.ts";
import { holdingsIn } from "../../../src/store/holdings.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { allVisits, lesson, opened, prediction, visit } from "../samples.ts";
import { pausing, thread } from "../threads.ts";

/** How every store is copied, in and out. */
export function copyConformance(fresh) {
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
}
