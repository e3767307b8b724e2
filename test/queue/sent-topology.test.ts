import { expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { defineTopology, topologyOf } from "../../graphs/topology.ts";
import { receivedTopology, sentTopology } from "../../src/queue/sent-topology.ts";

function withCode() {
  const own = defineAgent({ name: "own", description: "", needs: ["ranking"], writes: [], local: () => ({}) });
  const inner = defineTopology({ name: "inner", steps: ["markov", "own"], agents: [own] });
  const after = (count: number) => (state) => state.steps.length > count;
  const steps = [
    { id: "first", topology: inner, when: after(0) },
    { id: "second", agent: "popular", when: after(1) },
  ];
  return defineTopology({ name: "outer", steps: ["nearest", ...steps] });
}
const worker = (topology, code = ["source"]) => [{ topology, code, sources: [] }];

test("a variant of a topology gets the worker's own nested agents and conditions", () => {
  const own = withCode();
  const variant = defineTopology({ name: "variant", extends: withCode(), peers: { count: 1 } });
  const { steps, peers } = receivedTopology(sentTopology(variant, ["source"]), worker(own));
  expect(peers.count).toBe(1);
  expect(steps[1].topology.agents[0]).toBe(own.steps[1].topology.agents[0]);
  expect([steps[1].when, steps[2].when]).toEqual([own.steps[1].when, own.steps[2].when]);
});

test("a hand-wired graph is the worker's own too", () => {
  const graph = () => undefined;
  expect(receivedTopology(sentTopology(topologyOf(graph)), worker(topologyOf(graph))).graph).toBe(graph);
});

test("a worker that lacks the code, or loaded another version of its source, is refused", () => {
  const sent = sentTopology(withCode(), ["source"]);
  expect(() => receivedTopology(sent, [])).toThrow(/has no .*--topology/);
  expect(() => receivedTopology(sent, worker(withCode(), ["edited"]))).toThrow("runs other code");
});
