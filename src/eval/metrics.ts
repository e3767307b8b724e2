import type { ModelSettings } from "../chat/settings.ts";
import { costUsd } from "../chat/usage.ts";
import { sum } from "../collections/sum.ts";
import { Tally } from "../collections/tally.ts";
import type { CaseLine } from "./case-line.ts";

const within = (k: number) => (rank: number) => Number(rank <= k);
const ndcg = (k: number) => (rank: number) => (rank <= k ? 1 / Math.log2(rank + 1) : 0);

/** What one case adds to each ranking metric. A case with no rank has rank Infinity, and adds nothing. */
export const GAINS = {
  acc1: within(1),
  acc5: within(5),
  acc10: within(10),
  acc20: within(20),
  ndcg5: ndcg(5),
  ndcg10: ndcg(10),
  mrr20: (rank: number) => 1 / rank,
};
export type Metric = keyof typeof GAINS;
export const METRICS = Object.keys(GAINS) as Metric[];
export type Accuracy = { n: number } & Record<Metric, number | null>;

export const GROUPS = {
  revisit: ({ revisit }) => revisit,
  "first-visit": ({ revisit }) => !revisit,
  inactive: ({ activity }) => activity === "inactive",
  normal: ({ activity }) => activity === "normal",
  "very-active": ({ activity }) => activity === "very-active",
  sparse: ({ sparse }) => sparse,
} satisfies Record<string, (line: CaseLine) => boolean>;
export type Group = keyof typeof GROUPS;

export const MISS_CAUSES = ["model-failure", "not-in-pool", "wrong-category", "misranked"] as const;
const CALIBRATION_BINS = 10;

export function rounded(value: number, digits = 4): number {
  return Number(value.toFixed(digits));
}

/** Leaves out what is unknown, and is null if all is. */
function mean(values: (number | boolean | null)[], digits = 4): number | null {
  const known = values.filter((value) => value !== null).map(Number);
  return known.length === 0 ? null : rounded(sum(known) / known.length, digits);
}

export function quantile(values: (number | null)[], share: number): number | null {
  const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? null;
}

export function gainOf(metric: Metric, { rank }: Pick<CaseLine, "rank">): number {
  return GAINS[metric](rank ?? Infinity);
}

function accuracyOf(lines: CaseLine[]): Accuracy {
  const means = METRICS.map((metric) => [metric, mean(lines.map((line) => gainOf(metric, line)))]);
  return { n: lines.length, ...Object.fromEntries(means) };
}

/** The first thing that went wrong, for a case whose first place was not the actual one. */
export function missCause(line: CaseLine): (typeof MISS_CAUSES)[number] | null {
  if (line.rank === 1) return null;
  if (line.error !== null || line.fallbacks.length > 0) return "model-failure";
  if (line.inPool === false) return "not-in-pool";
  return line.categoryHit === false ? "wrong-category" : "misranked";
}

/** How often the first place was right, against the probability that it was given. */
function calibrationOf(lines: CaseLine[]) {
  const confidenceOf = ({ places }: CaseLine) => places[0]?.probability ?? 0;
  const binOf = (line: CaseLine) => Math.min(CALIBRATION_BINS - 1, Math.floor(confidenceOf(line) * CALIBRATION_BINS));
  const bins = Array.from({ length: CALIBRATION_BINS }, (_, bin) => lines.filter((line) => binOf(line) === bin))
    .filter((members) => members.length > 0)
    .map((members) => ({
      n: members.length,
      confidence: mean(members.map(confidenceOf))!,
      accuracy: mean(members.map(({ rank }) => rank === 1))!,
    }));
  const gaps = bins.map(({ n, confidence, accuracy }) => (n / lines.length) * Math.abs(confidence - accuracy));
  return { ece: rounded(sum(gaps)), bins };
}

function counts(texts: string[]): { text: string; count: number }[] {
  const tally = Tally.of(texts, (text) => text);
  return tally.top(5).map(([text, count]) => ({ text, count }));
}

/** What the cases' tokens cost when they were first answered. Null if a model that was asked has no price. */
export function dollarsOf(lines: Pick<CaseLine, "tokens" | "spent">[], prices: ModelSettings["prices"]): number | null {
  if (lines.some(({ tokens, spent }) => tokens > 0 && !spent)) return null;
  const costs = lines.flatMap(({ spent = [] }) => spent).map((tokens) => costUsd(tokens, prices));
  return costs.every((cost) => cost !== null) ? rounded(sum(costs), 8) : null;
}

/** Every figure of a run, from its case lines alone. */
export function summarise(lines: CaseLine[]) {
  const of = <Key extends keyof CaseLine>(key: Key) => lines.map((line) => line[key]);
  const [poolRecall, poolSize] = [of("inPool").includes(null) ? null : mean(of("inPool")), mean(of("poolSize"), 1)];
  const misses = Tally.of(lines, missCause);
  const groups = Object.fromEntries(
    Object.entries(GROUPS).map(([name, isIn]) => [name, accuracyOf(lines.filter(isIn))]),
  );
  return {
    ...accuracyOf(lines),
    categoryAcc1: mean(of("categoryHit")),
    errorKm: { median: quantile(of("errorKm"), 0.5), mean: mean(of("errorKm"), 2) },
    calibration: calibrationOf(lines),
    poolRecall,
    poolSize,
    /** IntentPOI section 5.3: the pool's hit rate divided by its size. */
    coverageEfficiency: poolRecall !== null && poolSize ? rounded(poolRecall / poolSize, 6) : null,
    retryRate: mean(lines.map(({ attempts }) => attempts > 1)),
    engine: of("engine").find((engine) => engine !== "local") ?? "local",
    askedRate: mean(of("asked")),
    fallbackRate: mean(lines.map(({ fallbacks }) => fallbacks.length > 0)),
    mendedRate: mean(lines.map(({ mended }) => mended.length > 0)),
    failed: lines.filter(({ error }) => error !== null).length,
    tokens: sum(of("tokens")),
    latencyMs: {
      median: quantile(of("elapsedMs"), 0.5),
      p95: quantile(of("elapsedMs"), 0.95),
      mean: mean(of("elapsedMs"), 2),
    },
    groups,
    misses: Object.fromEntries(MISS_CAUSES.map((cause) => [cause, misses.count(cause)])),
    /** The commonest errors, fallbacks and notices, so that none goes unseen. */
    remarks: counts(lines.flatMap(({ error, fallbacks, notices }) => [error ?? [], fallbacks, notices].flat())),
  };
}

export type Figures = ReturnType<typeof summarise>;
