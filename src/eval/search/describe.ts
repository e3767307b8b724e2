import { counted, formatCount } from "../../domain/wording.ts";
import { formatDifference, formatInterval } from "../comparison-table.ts";
import { describeExtent, METRIC_NAMES } from "../describe.ts";
import { formatScore, LAYOUTS, type Layout, type Table } from "../tables.ts";
import type { CandidateResult, SearchResult } from "./result.ts";
import type { Cost } from "./standings.ts";

/** On fewer cases, the first round drops candidates mostly by chance. */
const FEW_CASES = 30;

export function formatCost({ tokens, usd, ms, steps }: Cost): string {
  const parts = [
    tokens > 0 && counted(Math.round(tokens), "token"),
    usd && `$${usd.toPrecision(2)}`,
    ms !== null && `${ms.toFixed(1)} ms`,
    `${steps.toFixed(1)} steps`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function verdictOf({ best, beatsStart, finalists, metric }: SearchResult): string {
  const start = finalists[0]!;
  const figure = `${METRIC_NAMES[metric]} ${formatScore(best.score.value)} ${formatInterval(best.score)} on ${counted(best.n, "held-out case")}`;
  const difference = formatDifference(best.difference).slice(0, -1);
  if (beatsStart) return `${best.name} beats the starting point, ${start.name}, by ${difference}: ${figure}.`;
  const nothing = `Nothing beats the starting point, ${start.name}`;
  if (best.isStart) return `${nothing}, so it stays: ${figure}.`;
  const why = start.withinCaps
    ? `, by a clear margin. ${best.name} is kept for being ahead over all cases, or level and cheaper`
    : `, but that is over the cap. ${best.name} is the best within it`;
  return `${nothing}${why}: ${figure}, a difference of ${difference}.`;
}

/** What the reader must know besides the figures. */
export function remarksOf({ best, finalists, race, skipped }: SearchResult): string[] {
  const fewest = Math.min(...race.map(({ n }) => n));
  return [
    ...(best.changes.length > 0
      ? [`A topology cannot hold the rest of the winner's settings: ${best.changes.join("; ")}.`]
      : []),
    ...finalists.flatMap(({ name, n, remark }) =>
      remark ? `${name}, ${remark.count} of ${counted(n, "case")}: ${remark.text}` : [],
    ),
    ...(skipped[0]
      ? [`Left out ${counted(skipped.length, "invalid combination")}. The first: ${skipped[0].cause}`]
      : []),
    ...(fewest < FEW_CASES && race.length > 1
      ? [`Candidates were dropped after only ${counted(fewest, "case")}. More --predictions make that safer.`]
      : []),
  ];
}

export function effortOf({ predictions, resumed, candidates, cases, protocol, data }: SearchResult): string {
  const earlier = resumed > 0 ? `, ${formatCount(resumed)} of them earlier` : "";
  const grid = `${counted(candidates, "candidate")} on all ${counted(cases, `${protocol} validation case`)}`;
  return `${describeExtent(data)} Scored ${counted(predictions, "prediction")}${earlier}; a sweep of ${grid} takes ${formatCount(candidates * cases)}.`;
}

export function candidateTable({ metric, finalists }: SearchResult, results: CandidateResult[]): Table {
  const rows = results.map(({ name, n, score, difference, cost, withinCaps }) => [
    name,
    formatCount(n),
    `${formatScore(score.value)} ${formatInterval(score)}`,
    name === finalists[0]!.name ? "" : formatDifference(difference),
    `${formatCost(cost)}${withinCaps ? "" : " (over the cap)"}`,
  ]);
  return { header: ["Candidate", "Cases", METRIC_NAMES[metric], "Difference", "Cost a case"], rows, textColumns: 1 };
}

export const HOLDOUT_NOTE =
  "Validation cases that the race never saw, with 95% intervals. Differences are paired against the starting point, and a star marks one that leaves out zero.";

export function describeSearch(result: SearchResult & { report: string }, layout: Layout = "text"): string {
  const table = LAYOUTS[layout]({ ...candidateTable(result, result.finalists), caption: HOLDOUT_NOTE });
  if (layout !== "text") return table;
  const written = `Wrote ${[result.best.path ?? [], result.report].flat().join(" and ")}.`;
  return [verdictOf(result), "", table, effortOf(result), ...remarksOf(result), written].join("\n");
}
