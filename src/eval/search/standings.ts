import type { ModelSettings } from "../../chat/settings.ts";
import { sum } from "../../collections/sum.ts";
import type { CaseLine } from "../case-line.ts";
import { clusteredMean, type Estimate } from "../intervals.ts";
import { dollarsOf, gainOf, type Metric } from "../metrics.ts";
import { hashOf } from "../prepared-run.ts";

/** What a search keeps of one candidate's answer to one case. */
export interface Outcome extends Pick<CaseLine, "rank" | "tokens" | "spent" | "steps" | "elapsedMs"> {
  /** A hash of the places and their probabilities. */
  answer: string;
  /** An error, a fallback or a notice. */
  remark?: string | undefined;
}

export function outcomeOf({ rank, tokens, spent, steps, elapsedMs, places, ...line }: CaseLine): Outcome {
  const remark = line.error ?? line.fallbacks[0] ?? line.notices[0];
  return { rank, tokens, spent, steps, elapsedMs, answer: hashOf(places).slice(0, 8), remark };
}

/** The most that a prediction may cost on average. */
export interface Caps {
  tokens?: number | undefined;
  usd?: number | undefined;
  ms?: number | undefined;
}

export interface Objective {
  metric: Metric;
  caps: Caps;
  prices: ModelSettings["prices"];
}

/** Of one prediction, on average. Dollars are null if a model has no price, and time unless it is capped. */
export type Cost = Record<"tokens" | "steps", number> & Record<"usd" | "ms", number | null>;

/** How a candidate has done on some cases. Candidate 0 is the starting point. */
export interface Standing {
  candidate: number;
  outcomes: Outcome[];
  /** The user of each case, or its day where there is one user. */
  clusters: string[];
  gains: number[];
  cost: Cost;
  /** "unsure" where the mean is over a cap, but its interval is not. */
  withinCaps: "yes" | "unsure" | "no";
}

export const mean = (values: readonly number[]) => sum(values) / values.length;

/** A process's first predictions are slow whichever candidate makes them, so the slowest count as the next ones do. */
function steadyTimes(outcomes: Outcome[]): number[] {
  const times = outcomes.map(({ elapsedMs }) => elapsedMs ?? 0);
  const most = times.toSorted((one, other) => one - other)[Math.floor(0.98 * (times.length - 1))]!;
  return times.map((time) => Math.min(time, most));
}

function withinCap(costs: number[] | null, cap: number | undefined, clusters: string[]): Standing["withinCaps"] {
  if (cap === undefined || (costs && mean(costs) <= cap)) return "yes";
  if (!costs || cap === 0) return "no";
  // Dollars are too small for an estimate's digits, so each cost is taken as a share of the cap.
  const shares = costs.map((cost) => cost / cap);
  return (clusteredMean(shares, clusters).low ?? 0) > 1 ? "no" : "unsure";
}

export function standingOf(candidate: number, outcomes: Outcome[], clusters: string[], objective: Objective): Standing {
  const { metric, caps, prices } = objective;
  const dollars = outcomes.map((outcome) => dollarsOf([outcome], prices));
  const costs = {
    tokens: outcomes.map(({ tokens }) => tokens),
    usd: dollars.every((usd) => usd !== null) ? dollars : null,
    ms: caps.ms === undefined ? null : steadyTimes(outcomes),
  };
  const verdicts = (["tokens", "usd", "ms"] as const).map((unit) => withinCap(costs[unit], caps[unit], clusters));
  return {
    candidate,
    outcomes,
    clusters,
    gains: outcomes.map((outcome) => gainOf(metric, outcome)),
    cost: {
      tokens: mean(costs.tokens),
      usd: costs.usd && mean(costs.usd),
      ms: costs.ms && mean(costs.ms),
      steps: mean(outcomes.map(({ steps = 0 }) => steps)),
    },
    withinCaps: (["no", "unsure"] as const).find((verdict) => verdicts.includes(verdict)) ?? "yes",
  };
}

/** Paired, on the cases of `one`, with which those of `other` must begin. */
export function differenceOf(one: Standing, other: Standing): Estimate {
  return clusteredMean(
    one.gains.map((gain, at) => gain - other.gains[at]!),
    one.clusters,
  );
}

/** Sorts the cheaper first, then the one with fewer steps, then the starting point, then the more accurate. */
export function bySimplicity(one: Standing, other: Standing): number {
  const arePriced = one.cost.usd !== null && other.cost.usd !== null;
  return (
    (arePriced && one.cost.usd! - other.cost.usd!) ||
    one.cost.tokens - other.cost.tokens ||
    Math.round(10 * one.cost.steps) - Math.round(10 * other.cost.steps) ||
    Number(other.candidate === 0) - Number(one.candidate === 0) ||
    sum(other.gains) - sum(one.gains) ||
    one.candidate - other.candidate
  );
}

export const leaderOf = (standings: Standing[]): Standing | undefined =>
  standings.toSorted((one, other) => sum(other.gains) - sum(one.gains) || bySimplicity(one, other))[0];

/** Within the caps, the simplest of those that are no more than a standard error behind the leader. */
export function preferred(standings: Standing[]): Standing | undefined {
  const allowed = standings.filter(({ withinCaps }) => withinCaps === "yes");
  const leader = leaderOf(allowed);
  const tied = allowed.filter((standing) => {
    const { value, high } = differenceOf(standing, leader!);
    return value + ((high ?? value) - value) / 2 >= 0;
  });
  return tied.sort(bySimplicity)[0];
}
