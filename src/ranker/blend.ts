import { best } from "../collections/sorted.ts";
import { sum } from "../collections/sum.ts";
import { leftOver } from "../domain/decisions.ts";
import type { Scene } from "../domain/scene.ts";
import { LOCAL_KIND } from "./local-model.ts";

/** How far one chat model's opinion moves the local ranking. `fit` stores it with the local model that it was tried on. */
export interface Blend {
  model: string;
  weight: number;
}

/** Enough for an untried model to settle near ties, and too little for a bad one to do much harm. */
export const UNTRIED_WEIGHT = 0.2;

const WEIGHTS = Array.from({ length: 21 }, (_, at) => at / 20);
/** What a model's probability is never taken to be under, since models are too sure. */
const LEAST_SHARE = 0.02;
/** Of what a model leaves unassigned, this much is spread evenly over the other places shown. The rest is for elsewhere. */
const SHOWN_SHARE = 0.5;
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
 * The weighted geometric mean of the local probabilities and the model's. The places keep their total, so the model
 * moves nothing that it was not shown.
 */
export function blended<Item extends Chance>(shown: Item[], picks: Chance[], weight: number): Item[] {
  const said = shown.map(({ id }) => picks.find((pick) => pick.id === id)?.probability);
  const total = sum(shown.map(({ probability }) => probability));
  const rest = (Math.max(LEAST_SHARE, leftOver(picks)) * SHOWN_SHARE) / said.filter((one) => one === undefined).length;
  const means = shown.map(
    ({ probability }, at) =>
      probability ** (1 - weight) * (said[at] === undefined ? rest : Math.max(LEAST_SHARE, said[at])) ** weight,
  );
  return shown.map((item, at) => ({ ...item, probability: Math.min(1, (means[at]! * total) / sum(means) || 0) }));
}

/** What the local engine offered, what the model said, and where the user went. */
export interface BlendTrial {
  shown: Chance[];
  picks: Chance[];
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
