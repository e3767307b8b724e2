import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { Services } from "../../agents/executor.ts";
import type { NodeConfig } from "../../graphs/nodes.ts";
import { buildPredictionGraph, type PredictionGraph } from "../../graphs/prediction-graph.ts";
import type { Topology } from "../../graphs/topology.ts";
import { getOrCreate } from "../collections/tally.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { QueryInput } from "../domain/query.ts";

/** Compiles each topology once. */
export function graphSet(
  services: Services,
  checkpointer?: BaseCheckpointSaver,
): (topology: Topology) => PredictionGraph {
  const graphs = new WeakMap<Topology, PredictionGraph>();
  return (topology) => getOrCreate(graphs, topology, () => buildPredictionGraph(topology, services, { checkpointer }));
}

export function noPrediction({ name }: { name?: string | undefined }): WhitherError {
  return new WhitherError(
    "invalid-topology",
    `The graph "${name}" ended with no prediction.`,
    "End it with reportNode.",
  );
}

/** Runs a graph that has no checkpoints to its end. */
export async function predictOnce(
  graph: PredictionGraph,
  query: QueryInput,
  config: Partial<NodeConfig>,
): Promise<Prediction> {
  const { prediction } = await graph.invoke(query, config).catch((error: { lc_error_code?: string }) => {
    if (error?.lc_error_code !== "MISSING_CHECKPOINTER") throw error;
    const cause = "An agent called interrupt(), and a batch, preview, forecast or evaluation cannot pause.";
    throw new WhitherError("invalid-topology", cause, "Ask for one prediction.", { cause: error });
  });
  if (!prediction) throw noPrediction(graph);
  return prediction;
}
