import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { Services } from "../../agents/executor.ts";
import { buildPredictionGraph, type PredictionGraph } from "../../graphs/prediction-graph.ts";
import type { Topology } from "../../graphs/topology.ts";
import { getOrCreate } from "../collections/tally.ts";

/** Compiles each topology once. */
export function graphSet(
  services: Services,
  checkpointer?: BaseCheckpointSaver,
): (topology: Topology) => PredictionGraph {
  const graphs = new WeakMap<Topology, PredictionGraph>();
  return (topology) =>
    getOrCreate(graphs, topology, () => buildPredictionGraph(topology, services, { checkpointer, sealed: true }));
}
