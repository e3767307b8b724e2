import { best } from "../collections/sorted.ts";
import { softmax } from "./neural/choice-network.ts";

const TEMPERATURES = [1, 0.95, 1.05, 0.9, 1.1, 0.8, 1.2, 1.35, 1.5];

/** A held-out question's scores, and the index of the option that came true. */
export interface Scored {
  scores: Float32Array;
  answer: number;
}

/** Each question's negative log-likelihood. */
export function lossesOf(scored: Scored[], temperature = 1): number[] {
  return scored.map(({ scores, answer }) => -Math.log(softmax(scores.map((score) => score / temperature))[answer]!));
}

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Whether paired losses favour the challenger by more than so many standard errors. */
export function isClearlyLower(challenger: number[], holder: number[], errors: number): boolean {
  const gains = holder.map((loss, at) => loss - challenger[at]!);
  const gain = mean(gains);
  return gain > errors * Math.sqrt(mean(gains.map((value) => (value - gain) ** 2)) / gains.length);
}

/** What to divide scores by. The best of many wins by chance more often, so it must beat 1 by two standard errors. */
export function chooseTemperature(scored: Scored[]): number {
  const [likeliest] = best(TEMPERATURES, 1, (temperature) => -mean(lossesOf(scored, temperature)));
  return isClearlyLower(lossesOf(scored, likeliest), lossesOf(scored), 2) ? likeliest! : 1;
}
