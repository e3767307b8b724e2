import { describe, expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { AGENTS } from "../../agents/index.ts";
import { trainSid } from "../../src/sid/train-sid.ts";
import { conformanceChecks } from "../../src/workspace/conformance.ts";

const fit = async (past) => [await trainSid(past, { idEpochs: 1, epochs: 1, codebook: 4 })];

for (const agent of AGENTS) {
  for (const { name, run } of conformanceChecks(agent, agent.name === "sid-selector" ? { fit } : {})) {
    test(name, () => expect(run()).resolves.toBeUndefined());
  }
}

describe("the suite fails an agent that", () => {
  let calls = 0;
  test.each([
    ["needs a history", "unknown user", ({ scene }) => scene.view.visitsBy(scene.query.user).at(-1).atMs],
    ["needs a place", "empty history", ({ scene }) => scene.view.places()[0].id],
    ["keeps state between runs", "no future", () => calls++],
    ["writes a date", "plain JSON", () => new Date(0)],
    ["reads an undeclared slot", "only the slots", ({ board }) => board.plan ?? 0],
    ["changes what it only reads", "only the slots", ({ board }) => board.intent.rationale.push("mine")],
  ])("%s", async (_, check, gather) => {
    const declared = { name: "faulty", description: "", uses: ["intent"], writes: ["notes"] };
    const agent = defineAgent({ ...declared, gather, local: (seen) => ({ notes: { seen } }) });
    await expect(
      conformanceChecks(agent)
        .find(({ name }) => name.includes(check))
        .run(),
    ).rejects.toThrow();
  });
});
