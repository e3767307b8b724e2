import { expect, test } from "vitest";
import { z } from "zod";
import { defineAgent } from "../../agents/agent.ts";
import { expandSweep } from "../../src/eval/sweep/grid.ts";
import { PRESETS } from "../../src/eval/sweep/presets.ts";
import { sweep } from "../../src/eval/sweep/sweep.ts";
import { dimensionOf } from "../../src/eval/sweep/vary.ts";
import { scratchPaths } from "../support/scratch.ts";
import { casesIn, writeVisits } from "./city.ts";

const path = scratchPaths();
const files = [writeVisits(path("city.csv"))];

let sweeps = 0;
async function swept(base, dimensions, share = true) {
  const options = { out: path(`${sweeps++}`), fits: path("fits"), jobs: 1, share };
  const results = await sweep(expandSweep({ files, limit: 25, ...base }, dimensions), options);
  return results.map(({ path }) => casesIn(path));
}

test.each([
  ["the ablation, in which each run learns its own lessons", [PRESETS["full-ablation"]]],
  ["runs that differ in memory and weights alone", ["memory=online,frozen,off", "fit=true,false"].map(dimensionOf)],
])("sharing steps changes nothing in %s", async (_, dimensions) => {
  expect(await swept({}, dimensions)).toEqual(await swept({}, dimensions, false));
});

test("a step runs once for all that give it the same inputs, and one run's change in place reaches no other", async () => {
  let calls = 0;
  const counter = defineAgent({
    name: "counter",
    description: "",
    needs: ["ranking"],
    writes: ["ranking"],
    gather: () => calls++,
    local: (_, { board }) => ({ ranking: board.ranking }),
  });
  const dropper = defineAgent({
    name: "dropper",
    description: "",
    needs: ["ranking"],
    writes: ["ranking"],
    options: z.object({ count: z.int().default(0) }),
    local(_, { board, options }) {
      board.ranking.places.splice(0, options.count);
      return { ranking: board.ranking };
    },
  });
  const topology = { name: "own", steps: ["markov", "counter", "dropper"], agents: [counter, dropper], fit: false };
  const dimensions = [dimensionOf("dropper.count=1,2,3")];
  const shared = await swept({ topology }, dimensions);
  expect(calls).toBe(25);
  expect(await swept({ topology }, dimensions, false)).toEqual(shared);
  expect(calls).toBe(25 + 3 * 25);
});

test("two agents of one name are not taken for each other", async () => {
  const keeping = (count: number) => {
    const local = (_, { board: { ranking } }) => ({ ranking: { ...ranking, places: ranking.places.slice(0, count) } });
    const agents = [defineAgent({ name: "keep", description: "", needs: ["ranking"], writes: ["ranking"], local })];
    return { name: `${count}`, topology: { name: "own", steps: ["markov", "keep"], agents, fit: false } };
  };
  const logs = await swept({}, [[keeping(1), keeping(2)]]);
  expect(logs.map((cases) => new Set(cases.map(({ places }) => places.length)))).toEqual([new Set([1]), new Set([2])]);
});
