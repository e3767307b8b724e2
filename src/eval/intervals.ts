import { Tally } from "../collections/tally.ts";
import { rounded, sum } from "./metrics.ts";

/** A mean with its 95% interval, which is null when there is only one cluster. */
export interface Estimate {
  value: number;
  low: number | null;
  high: number | null;
}

const SMALL_T = [12.706, 4.303, 3.182, 2.776];
const Z = 1.959964;

/** The 97.5% point of Student's t. The series (Abramowitz and Stegun 26.7.5) is within .003 from 5 degrees on. */
export function tQuantile(degrees: number): number {
  const terms = [
    (Z ** 3 + Z) / 4,
    (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96,
    (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384,
  ];
  return SMALL_T[degrees - 1] ?? Z + sum(terms.map((term, at) => term / degrees ** (at + 1)));
}

/**
 * One person's cases resemble each other, so the error is estimated from whole clusters (the CR1 sandwich). For a
 * paired comparison, give each case's difference.
 */
export function clusteredMean(values: readonly number[], clusters: readonly string[]): Estimate {
  const mean = sum(values) / values.length;
  const residuals = new Tally<string>();
  for (const [at, value] of values.entries()) residuals.add(clusters[at]!, value - mean);
  const count = residuals.size;
  if (count < 2) return { value: rounded(mean), low: null, high: null };
  const squares = sum([...residuals.values()].map((residual) => residual ** 2));
  const margin = (tQuantile(count - 1) * Math.sqrt((squares * count) / (count - 1))) / values.length;
  return { value: rounded(mean), low: rounded(mean - margin), high: rounded(mean + margin) };
}

/** Whether the interval leaves out zero. */
export function isClear({ low, high }: Estimate): boolean {
  return low !== null && high !== null && (low > 0 || high < 0);
}
