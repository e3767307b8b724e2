// The server under bench/http.ts: the product's, with two empty graphs beside its own to be measured against.
import { randomUUID } from "node:crypto";
import { END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import { defineAgent } from "../agents/agent.ts";
import { topologyOf } from "../graphs/topologies/index.ts";
import { defineTopology } from "../graphs/topology.ts";
import { serveUntilStopped } from "../src/cli/serving.ts";
import { rankingOf } from "../src/domain/decisions.ts";
import type { Prediction } from "../src/domain/prediction.ts";
import { StepSaver } from "../src/workspace/step-saver.ts";
import { Whither } from "../src/workspace/whither.ts";

export interface Vitals {
  cpuMs: number;
  heapBytes: number;
  residentBytes: number;
}

const whither = await Whither.open({ workspace: process.argv[2] });
const { store, runs } = whither;
const steps = ["one", "two", "three", "four", "five"];

/** Five agents that do nothing, in Whither's own state and executor. */
const agents = steps.map((name) =>
  defineAgent({
    name,
    description: "Does nothing.",
    writes: ["ranking"],
    gather: () => null,
    local: () => (name === "five" ? { ranking: rankingOf([]) } : {}),
  }),
);
const topologies = ["idle", "bare"].map((name) => defineTopology({ name, steps, agents }));

/** Five LangGraph nodes that do nothing, with one string for their state. Only the server and the store are ours. */
const bare = new StateGraph(z.object({ user: z.string() }))
  .addSequence(steps.map((name): [string, () => object] => [name, () => ({})]))
  .addEdge(START, steps[0]!)
  .addEdge(steps.at(-1)!, END)
  .compile({ checkpointer: new StepSaver(store.checkpointer) });

const start = runs.start.bind(runs);
runs.start = async function* (query, options = {}) {
  if (options.topology !== topologies[1]) return yield* start(query, options);
  const [id, user] = [randomUUID(), String(query.user)];
  // The record is what lets its checkpoints be pruned, like any other run's.
  await store.savePredictions([{ id, user, atMs: null, topology: "bare", createdMs: Date.now(), result: null }]);
  await bare.invoke({ user }, { configurable: { thread_id: id }, signal: options.signal });
  yield { type: "prediction", prediction: { id } as Prediction };
};

process.on("message", (collect) => {
  if (collect) globalThis.gc!();
  const { user, system } = process.cpuUsage();
  const { heapUsed, rss } = process.memoryUsage();
  process.send!({ cpuMs: (user + system) / 1000, heapBytes: heapUsed, residentBytes: rss } satisfies Vitals);
});

await serveUntilStopped(whither, { port: 0, token: false, json: true, topologies: [topologyOf(), ...topologies] });
await whither.close();
process.disconnect();
