import type { FeedbackPorts } from "../../graphs/feedback-graph.ts";
import type { Prediction } from "../domain/prediction.ts";
import { formatInstant } from "../domain/time.ts";
import type { Whither } from "./whither.ts";

/** Finds the prediction that a visit should judge: the one given, the one that was made for it, or else a new one. */
export function judgedPrediction(whither: Whither): FeedbackPorts["predictionFor"] {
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
