import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import { sum } from "../collections/sum.ts";
import { Tally } from "../collections/tally.ts";
import { DAY_MS } from "../domain/time.ts";
import { rounded } from "./metrics.ts";

/** A mean with its 95% interval, which is null when there is only one cluster. */
export interface Estimate {
  value: number;
  low: number | null;
  high: number | null;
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
  const margin = (tQuantile(0.975, count - 1) * Math.sqrt((squares * count) / (count - 1))) / values.length;
  return { value: rounded(mean), low: rounded(mean - margin), high: rounded(mean + margin) };
}

/** Whether the interval leaves out zero. */
export function isClear({ low, high }: Estimate): boolean {
  return low !== null && high !== null && (low > 0 || high < 0);
}

/** Each case's user. One person's history has a single user, so its days serve instead. */
export function clustersOf(cases: readonly { user: string; atMs: number }[]) {
  const clusteredBy: "user" | "day" = cases.some(({ user }) => user !== cases[0]!.user) ? "user" : "day";
  const clusters = cases.map(({ user, atMs }) => (clusteredBy === "user" ? user : String(Math.floor(atMs / DAY_MS))));
  return { clusteredBy, clusters };
}
