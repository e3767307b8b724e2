import { expect, test } from "vitest";
import { lesson, opened } from "../samples.ts";

/** How every store keeps fitted models, replies and lessons. */
export function learnedConformance(fresh) {
  test("keeps the latest of each fitted kind, and replies by key", async () => {
    const store = await opened(await fresh());
    const sid = { kind: "sid", reachMs: 1355000000000, data: { codes: [1] } };
    await store.saveFitted([{ kind: "local", reachMs: 1, data: [0.1] }, sid]);
    await store.saveFitted([{ kind: "local", reachMs: 2, data: [0.2] }]);
    expect(await store.fitted()).toEqual([{ kind: "local", reachMs: 2, data: [0.2] }, sid]);
    await store.saveReply("k", { text: "\u0000" }, ["a"]);
    expect([await store.reply("k"), await store.reply("other")]).toEqual([{ text: "\u0000" }, undefined]);
  });

  test("removes one lesson", async () => {
    const store = await opened(await fresh());
    await store.addLessons([lesson("1", "a"), lesson("2", "a")]);
    expect([await store.removeLesson("1"), await store.removeLesson("1")]).toEqual([true, false]);
    expect(await store.lessons({ after: 0, upTo: 2 })).toEqual([lesson("2", "a")]);
  });
}
