import type { FeedbackPorts } from "../../graphs/feedback-graph.ts";
import type { Prediction } from "../domain/prediction.ts";
import type { QueryInput } from "../domain/query.ts";
import type { Scenes } from "../domain/scene.ts";
import { formatInstant } from "../domain/time.ts";
import type { Store } from "../store/store.ts";
import type { RunOptions, Runs } from "./runs.ts";

interface Workspace {
  store: Store;
  runs: Runs;
  scenes: Scenes;
  preview(query: QueryInput, options: RunOptions): Promise<Prediction>;
}

/** Finds the prediction that a visit should judge: the one given, the one that was made for it, or else a new one. */
export function judgedPrediction(whither: Workspace): FeedbackPorts["predictionFor"] {
  return async ({ user, atMs }, note, { context: { judged, topology } = {}, signal, callbacks }) => {
    const { store, runs, scenes } = whither;
    const asked = judged?.query ?? { user, at: formatInstant(atMs), note };
    const fresh = await scenes.resolve(asked);
    const prediction =
      judged?.prediction ?? ((await store.latestPrediction(user, atMs))?.result as Prediction | undefined);
    const query = (prediction && (await runs.query(prediction.id))) ?? fresh;
    if (judged) return { prediction: judged.prediction, query };
    // A list of new places alone never claimed to say where the user would go.
    const isFor = prediction && !prediction.onlyNew && (topology?.name ?? prediction.topology) === prediction.topology;
    if (isFor && (note ?? query.note) === query.note) return { prediction, query };
    return { prediction: await whither.preview(asked, { topology, signal, callbacks }), query: fresh };
  };
}
