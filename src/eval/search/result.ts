import { Tally } from "../../collections/tally.ts";
import type { Extent } from "../dataset.ts";
import { clusteredMean, type Estimate } from "../intervals.ts";
import { type Metric, rounded } from "../metrics.ts";
import { differences } from "../run-log.ts";
import type { Candidate, Field } from "./candidates.ts";
import type { Race } from "./race.ts";
import { type Caps, type Cost, differenceOf, type Standing } from "./standings.ts";

export interface CandidateResult {
  name: string;
  /** How many cases the figures are from. */
  n: number;
  score: Estimate;
  /** Against the starting point, paired on the same cases. */
  difference: Estimate;
  cost: Cost;
  withinCaps: boolean;
  /** Its commonest error, fallback or notice. */
  remark: { text: string; count: number } | null;
}

export interface SearchResult {
  metric: Metric;
  caps: Caps;
  protocol: string;
  data: Extent;
  /** The valid combinations, and the validation cases: a sweep would score every pair. */
  candidates: number;
  cases: number;
  /** The pairs that were scored, and how many of those an earlier run of the search had left. */
  predictions: number;
  resumed: number;
  /** The winner, on the held-out cases. `changes` are its settings that a topology cannot hold. */
  best: CandidateResult & { isStart: boolean; path: string | null; changes: string[] };
  /** Whether the winner's held-out difference from the starting point is clearly above zero. */
  beatsStart: boolean;
  /** On the held-out cases. The starting point comes first, here and in the race. */
  finalists: CandidateResult[];
  /** Each on the cases that it ran before it was dropped. These figures flatter the survivors. */
  race: (CandidateResult & { onFrontier: boolean })[];
  /** The unit of `cost` in which the frontier is drawn. */
  costUnit: keyof Cost;
  skipped: Field["skipped"];
}

function resultsOf(standings: Standing[], candidates: Candidate[]): CandidateResult[] {
  return standings.map((standing) => {
    const { candidate, gains, clusters, outcomes, cost, withinCaps } = standing;
    const [text, count = 0] =
      Tally.of(
        outcomes.flatMap(({ remark }) => remark ?? []),
        String,
      ).top(1)[0] ?? [];
    const { tokens, steps, usd, ms } = cost;
    return {
      name: candidates[candidate]!.name,
      n: gains.length,
      score: clusteredMean(gains, clusters),
      difference: differenceOf(standing, standings[0]!),
      cost: {
        tokens: rounded(tokens, 1),
        usd: usd && rounded(usd, 8),
        ms: ms && rounded(ms, 2),
        steps: rounded(steps, 1),
      },
      withinCaps: withinCaps === "yes",
      remark: text === undefined ? null : { text, count },
    };
  });
}

function costUnitOf(results: CandidateResult[], caps: Caps): keyof Cost {
  const capped = (["usd", "tokens", "ms"] as const).find((unit) => caps[unit] !== undefined);
  const isKnown = (unit: keyof Cost) => results.every(({ cost }) => cost[unit] !== null);
  const spent = (["usd", "tokens"] as const).find((unit) => isKnown(unit) && results.some(({ cost }) => cost[unit]));
  return capped ?? spent ?? "steps";
}

/** By the low end of each interval, or a candidate that was lucky on its few cases would hide those that ran many. */
function frontierOf(results: CandidateResult[], unit: keyof Cost): Set<CandidateResult> {
  const floorOf = ({ difference }: CandidateResult) => difference.low ?? difference.value;
  const costOf = ({ cost }: CandidateResult) => cost[unit] ?? Infinity;
  const frontier: CandidateResult[] = [];
  for (const result of results.toSorted((one, other) => costOf(one) - costOf(other) || floorOf(other) - floorOf(one))) {
    if (frontier.every((cheaper) => floorOf(cheaper) < floorOf(result))) frontier.push(result);
  }
  return new Set(frontier);
}

/** Where the winner's evaluation differs from the starting point's, beyond its topology. */
function changesOf(winner: Candidate, start: Candidate): string[] {
  const outside = ({ settings: { topology: _, ...rest } }: Candidate) => rest;
  return differences(outside(winner), outside(start));
}

export function resultOf(
  { candidates, combinations, skipped }: Field,
  { standings, finalists: heldOut, winner, predictions }: Race & { winner: number },
  facts: Pick<SearchResult, "metric" | "caps" | "resumed"> & { path: string | null },
): SearchResult {
  const { metric, caps, resumed, path } = facts;
  const { settings, dataset, cases } = candidates[0]!.run;
  const [finalists, raced] = [resultsOf(heldOut, candidates), resultsOf(standings, candidates)];
  const best = finalists[heldOut.findIndex(({ candidate }) => candidate === winner)]!;
  const costUnit = costUnitOf(raced, caps);
  const frontier = frontierOf(raced, costUnit);
  return {
    ...{ metric, caps, protocol: settings.protocol, data: dataset.extent },
    ...{ candidates: combinations, cases: cases.length, predictions, resumed },
    best: { ...best, isStart: winner === 0, path, changes: changesOf(candidates[winner]!, candidates[0]!) },
    beatsStart: (best.difference.low ?? 0) > 0,
    finalists,
    race: raced.map((result) => ({ ...result, onFrontier: frontier.has(result) })),
    costUnit,
    skipped,
  };
}
