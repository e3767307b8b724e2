import { pMapIterable } from "p-map";
import { choiceFor } from "../../agents/executor.ts";
import { settledSteps } from "../../graphs/outline.ts";
import type { Topology } from "../../graphs/topology.ts";
import { secondOpinionPrompt } from "../../prompts/second-opinion.ts";
import type { ModelClient } from "../chat/client.ts";
import { modelName } from "../chat/model.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import { formatInstant } from "../domain/time.ts";
import type { Emit } from "../domain/trace.ts";
import type { Stop } from "../domain/view.ts";
import { type Blend, type BlendTrial, likeliestWeight } from "../ranker/blend.ts";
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
  const asking = settledSteps(topology).flatMap(({ agent, name, settings }) => {
    const { model, asked } = choiceFor(name, settings, models);
    return asked === "hybrid" && agent.prompts.includes(secondOpinionPrompt) ? modelName(model!) : [];
  });
  const [model] = asking;
  if (!model) return null;

  // With no weight, a step's ranking starts with exactly what the model was shown.
  const unweighted = rehearsal.fitted.map(
    (one): Fitted => ({ ...one, data: { ...(one.data as object), blend: { model, weight: 0 } } }),
  );
  const replay = openReplay(new WorkspaceData(rehearsal.history, rehearsal.memory, unweighted), topology, { models });
  const attempt = async ({ user, atMs, place }: Stop) => {
    let trial: BlendTrial | undefined;
    const onEvent: Emit = (event) => {
      if (event.type !== "agent-end" || event.model !== model || !event.picks) return;
      const shown = event.decision.ranking!.places.slice(0, topology.hybrid.candidates);
      trial ??= { shown, picks: event.picks, actual: place.id };
    };
    await replay.predict({ user, at: formatInstant(atMs) }, { onEvent, critique: { retries: 0 } });
    return trial;
  };
  const stops = tail.slice(-MAX_VISITS);
  const trials: BlendTrial[] = [];
  let done = 0;
  for await (const trial of pMapIterable(stops, attempt, { concurrency: models.lookahead })) {
    if (trial) trials.push(trial);
    progress?.("trying the model", ++done, stops.length);
  }
  return trials.length > 0 ? { model, weight: likeliestWeight(trials), trials: trials.length } : null;
}
