import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { defineAgent } from "../../agents/agent.ts";
import { mermaidOf } from "../../graphs/outline.ts";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { defineTopology, type Topology, topologyOf } from "../../graphs/topology.ts";
import { DEMO_QUERY, openDemo } from "../../src/workspace/demo.ts";
import { loadTopology } from "../../src/workspace/load-topology.ts";
import { Whither } from "../../src/workspace/whither.ts";
import { scratchPaths } from "../support/scratch.ts";

const full = topologyOf("full");

const baselines = TOPOLOGIES.filter(({ description }) => description.startsWith("Baseline"));
const path = scratchPaths();
const whither = await openDemo();
afterAll(() => whither.close());

const predict = (topology: Topology, query = {}) => whither.preview({ ...DEMO_QUERY, ...query }, { topology });
const agentsRun = async (topology: Topology) => (await predict(topology)).steps.map(({ agent }) => agent);
const node = (...args: string[]) => promisify(execFile)(process.execPath, ["--import", "tsx", ...args]);

function file(name: string, content: unknown): string {
  writeFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content));
  return path(name);
}

describe("an invalid topology says what is wrong", () => {
  const selector = ["location-selector", "reflector"];
  test.each([
    [
      { extends: "full", without: ["location-selector"] },
      '"reflector" needs "ranking", which no agent before it writes',
    ],
    [{ steps: ["intention"] }, 'no agent writes "ranking"'],
    [{ steps: ["oracle"] }, 'no agent named "oracle", only profiler'],
    [{ steps: ["markov", "markov"] }, '"markov" is in the steps twice'],
    [{ extends: "full", without: ["reflektor"] }, /"without.0".*"reflector"/],
    [{ extends: "fill" }, 'no topology named "fill"'],
    [{ extends: "full", peer: {} }, '"peer"'],
    [
      { steps: ["intention", "markov"], loop: { from: "markov", to: "intention" } },
      'loop from "markov" to "intention" is unbounded',
    ],
    [{ extends: "full", critique: { retries: null } }, '"critique.retries"'],
    [{ steps: selector, loop: { from: "location-selector", to: "reflector" } }, "must go back"],
    [{ steps: selector, parallel: [selector] }, '"reflector" needs "ranking"'],
    [{ steps: ["markov", "nearest"], parallel: [["markov", "nearest"]] }, 'add "vote" after them'],
    [{ steps: ["profiler", "intention", "markov"], parallel: [["profiler", "markov"]] }, "must be neighbours"],
    [{ steps: ["x"], agents: [{ name: "x" }] }, "defineAgent"],
    [{ steps: [{ name: "x", needs: [], prompts: [], local() {} }] }, '("steps.0": list the agent under "agents"'],
  ])("%j", async (fields, message) => {
    await expect(loadTopology({ name: "mine", ...fields })).rejects.toThrow(message);
  });

  test("so does a file that cannot be loaded", async () => {
    await expect(loadTopology(file("broken.json", "{"))).rejects.toThrow(/broken.json could not be loaded/);
    await expect(loadTopology(file("list.json", []))).rejects.toThrow("holds no topology");
    await expect(loadTopology(file("self.json", { name: "a", extends: "self.json" }))).rejects.toThrow(
      "extends itself",
    );
  });
});

test("a file extends a file beside it, and options merge key by key", async () => {
  file("base.json", { name: "base", extends: "full", peers: { count: 9 } });
  const { peers, loop } = await loadTopology(
    file("child.json", { name: "child", extends: "base.json", peers: { alpha: 1 } }),
  );
  expect([peers.count, peers.alpha, loop]).toEqual([9, 1, full.loop]);
});

describe("wiring", () => {
  const critic = defineAgent({
    name: "critic",
    description: "Is never satisfied.",
    writes: ["critique"],
    gather: () => null,
    local: () => ({
      critique: { verdict: "retry", reason: "", attempts: 0, widePool: false, focus: null, best: null },
    }),
  });

  test("the graph bounds a loop that its critic does not, even back to the first step", async () => {
    const steps = ["profiler", "intention", "activity-planner", "markov", "nearest", "critic"];
    const loop = { from: "critic", to: "profiler" };
    const topology = defineTopology({ name: "x", steps, loop, agents: [critic], critique: { retries: 4 } });
    expect(await agentsRun(topology)).toEqual(Array(5).fill(steps).flat());
  });

  test("parallel agents are under way together, first, last or in a loop", async () => {
    let [active, most] = [0, 0];
    const agents = ["a", "b", "c", "d"].map((name) =>
      defineAgent({
        ...{ name, description: "", writes: ["notes"] },
        async gather() {
          most = Math.max(most, ++active);
          await new Promise((resolve) => setTimeout(resolve, 20));
          active--;
        },
        local: () => ({ notes: { [name]: true } }),
      }),
    );
    const topology = defineTopology({
      ...{ name: "x", steps: ["a", "b", "markov", "critic", "c", "d"], agents: [...agents, critic] },
      ...{
        parallel: [
          ["a", "b"],
          ["c", "d"],
        ],
        loop: { from: "critic", to: "a" },
        critique: { retries: 1 },
      },
    });
    expect((await agentsRun(topology)).join(" ")).toBe("a b markov critic a b markov critic c d");
    expect(most).toBe(2);
    expect(await mermaidOf(topology)).toMatch(/a --> markov.*b --> markov.*critic -\. .*retry: a.* \.-> a/s);
  });
});

describe("baselines", () => {
  test.each([
    ["popular", "park"],
    ["most-visited", "home"],
    ["markov", "gym"],
    ["nearest", "cafe"],
    ["time-aware", "desk"],
  ])("%s picks %s", async (topology, expected) => {
    const own = [
      ["home", 1, 22],
      ["home", 2, 22],
      ["home", 3, 22],
      ["cafe", 4, 7],
      ["gym", 4, 18],
      ["desk", 5, 12],
      ["cafe", 8, 7],
    ];
    const others = [1, 2, 3, 4].map((day) => ["park", day, 12]);
    const town = await Whither.open({ workspace: ":memory:" });
    await town.store.addVisits([
      [...own, ...others].map(([place, day, hour], at) => ({
        ...{ user: at < own.length ? "me" : "other", place, atMs: Date.UTC(2024, 0, day, hour), offsetMin: 0 },
        ...{ lat: at / 100, lon: 0, category: null, name: null, trip: null },
      })),
    ]);
    expect((await town.preview({ user: "me", at: "2024-01-08T12:00Z" }, { topology })).places[0]!.id).toBe(expected);
    await town.close();
  });

  test.each(baselines)("$name answers a stranger, an open time and --new", async (topology) => {
    expect((await predict(topology, { user: "stranger" })).notices[0]).toContain("no history");
    expect((await predict(topology, { at: null })).places.length).toBeGreaterThan(0);
    const visited = (await predict(baselines[1]!, { top: 100 })).places.map(({ id }) => id);
    expect((await predict(topology, { new: true })).places.filter(({ id }) => visited.includes(id))).toEqual([]);
  });
});

describe("the examples", () => {
  test("no-reflection runs four agents", async () => {
    expect(await agentsRun(await loadTopology("examples/no-reflection.json"))).toEqual(full.steps.slice(0, 4));
  });

  test("voting averages its three selectors", async () => {
    const [winner] = (await predict(await loadTopology("examples/voting.json"))).places;
    let mean = 0;
    for (const selector of ["location-selector", "markov", "time-aware"]) {
      const { places } = await predict(defineTopology({ name: "x", steps: ["profiler", "intention", selector] }));
      mean += (places.find(({ id }) => id === winner!.id)?.probability ?? 0) / 3;
    }
    expect(winner!.probability).toBeCloseTo(mean, 9);
  });

  test("the custom agent raises last week's place", async () => {
    const { history } = await whither.scenes.current();
    const at = new Date(history.before(Infinity).visitsBy(DEMO_QUERY.user).at(-1)!.atMs + 7 * 86_400_000).toISOString();
    const { places } = await predict(await loadTopology("examples/custom-agent.ts"), { at });
    const raised = places.find(({ reasons }) => reasons.includes("there at this hour last week"))!;
    expect(raised.probability).toBeGreaterThan(
      (await predict(full, { at })).places.find(({ id }) => id === raised.id)!.probability,
    );
  });

  test("the hand-wired graph takes both branches", async () => {
    expect((await node("examples/hand-wired.ts")).stdout).toMatch(
      /profiler > intention > location-selector: \w[\s\S]*profiler > location-selector: \w/,
    );
  });
});
