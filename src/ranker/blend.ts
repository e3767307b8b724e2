import { best } from "../collections/sorted.ts";
import type { Scene } from "../domain/scene.ts";
import { LOCAL_KIND } from "./local-model.ts";

/** How far one chat model's opinion moves the local ranking. `fit` stores it with the local model that it was tried on. */
export interface Blend {
  model: string;
  weight: number;
}

/** An untried model can lift its first choice by about a fifth, which only settles near ties. */
export const UNTRIED_WEIGHT = 0.2;

const WEIGHTS = [0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6];
/** Half of chi-squared's 95% point: a likelihood-ratio test against the model knowing nothing. */
const LEAST_GAIN = 1.92;

export function blendWeight(scene: Scene, model: string | undefined): number {
  const fitted = scene.fitted(LOCAL_KIND);
  const blend = typeof fitted === "object" ? (fitted.data as { blend?: Blend | null }).blend : undefined;
  return blend && blend.model === model ? blend.weight : UNTRIED_WEIGHT;
}

interface Chance {
  id: string;
  probability: number;
}

/**
 * Multiplies the probability of the model's n-th pick by exp(weight / n). The places keep their total, so the model
 * moves nothing that it was not shown.
 */
export function blended<Item extends Chance>(shown: Item[], picks: string[], weight: number): Item[] {
  const lifted = shown.map(
    ({ id, probability }) => probability * Math.exp(weight / (picks.indexOf(id) + 1 || Infinity)),
  );
  const scale = shown.reduce((sum, { probability }) => sum + probability, 0) / lifted.reduce((sum, one) => sum + one);
  return shown.map((item, at) => ({ ...item, probability: Math.min(1, lifted[at]! * scale || 0) }));
}

/** What the local engine offered, what the model picked, and where the user went. */
export interface BlendTrial {
  shown: Chance[];
  picks: string[];
  actual: string;
}

/** The weight under which the outcomes were likeliest, or 0 unless it is clearly better than ignoring the model. */
export function likeliestWeight(trials: readonly BlendTrial[]): number {
  const logLikelihood = (weight: number) =>
    trials.reduce((sum, { shown, picks, actual }) => {
      const hit = blended(shown, picks, weight).find(({ id }) => id === actual);
      return sum + Math.log(hit?.probability || 1);
    }, 0);
  const [likeliest] = best(WEIGHTS, 1, logLikelihood) as [number];
  return logLikelihood(likeliest) - logLikelihood(0) > LEAST_GAIN ? likeliest : 0;
}
