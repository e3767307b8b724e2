import { engineFor } from "../../agents/executor.ts";
import { locationSelector } from "../../agents/location-selector.ts";
import type { Topology } from "../../graphs/topology.ts";
import type { ModelClient } from "../chat/client.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import { formatInstant } from "../domain/time.ts";
import type { Stop } from "../domain/view.ts";
import { type Blend, type BlendTrial, likeliestWeight } from "../ranker/blend.ts";
import { inOrder } from "../runtime/in-order.ts";
import { openReplay } from "../workspace/replay.ts";
import { WorkspaceData } from "../workspace/workspace-data.ts";

/** The model is asked about some two fifths of these, which is what fitting costs. */
const MAX_VISITS = 500;

/**
 * Tries the chat model on the latest held-out visits, and learns how much its opinion is worth. Null when the
 * topology does not use the hybrid engine, or the model never answered.
 */
export async function fitBlend(
  rehearsal: WorkspaceData,
  tail: Stop[],
  { models, topology, progress }: { models: ModelClient; topology: Topology; progress?: Progress | undefined },
): Promise<(Blend & { trials: number }) | null> {
  const { name } = locationSelector;
  const model = models.modelFor(name, topology.models);
  if (!model || !topology.steps.includes(name) || engineFor(name, topology, models) !== "hybrid") return null;

  // With no weight and no second attempt, a prediction's places are exactly what the model was shown.
  const unweighted = rehearsal.fitted.map(
    (one): Fitted => ({ ...one, data: { ...(one.data as object), blend: { model, weight: 0 } } }),
  );
  const once = { ...topology, critique: { ...topology.critique, retries: 0 } };
  const replay = openReplay(new WorkspaceData(rehearsal.history, rehearsal.memory, unweighted), once, { models });
  const stops = tail.slice(-MAX_VISITS);
  const trials: BlendTrial[] = [];
  let done = 0;
  const predict = ({ user, atMs }: Stop) =>
    replay.predict({ user, at: formatInstant(atMs), top: topology.hybrid.candidates });
  for await (const { places, steps } of inOrder(stops, models.lookahead, predict)) {
    const picks = steps.find((step) => step.picks)?.picks;
    if (picks) trials.push({ shown: places, picks, actual: stops[done]!.place.id });
    done++;
    progress?.("trying the model", done, stops.length);
  }
  return trials.length > 0 ? { model, weight: likeliestWeight(trials), trials: trials.length } : null;
}
