import { counted } from "../domain/wording.ts";
import type { ComparedRun, Comparison } from "./compare.ts";
import { describeExtent, formatRate, METRIC_NAMES } from "./describe.ts";
import { groupBy } from "./filters.ts";
import { type Estimate, isClear } from "./intervals.ts";
import { METRICS, type Metric } from "./metrics.ts";
import type { Summary } from "./run-log.ts";
import { formatScore, LAYOUTS, type Layout, type Table } from "./tables.ts";

export const HEADLINE: Metric[] = ["acc1", "acc5", "acc10", "mrr20"];
export const PAIRED: Metric[] = ["acc1", "mrr20"];

function formatSigned(value: number, digits = 4): string {
  return `${value < 0 ? "-" : "+"}${formatScore(Math.abs(value), digits)}`;
}

export const formatInterval = ({ low, high }: Estimate) => `[${formatScore(low)}, ${formatScore(high)}]`;

export function formatDifference(estimate: Estimate): string {
  const { value, low, high } = estimate;
  const interval = low === null || high === null ? "" : ` [${formatSigned(low)}, ${formatSigned(high)}]`;
  return `${formatSigned(value)}${interval}${isClear(estimate) ? "*" : " "}`;
}

export function captionOf({ protocol, split, group, n }: Comparison): string {
  return `${protocol}, ${split} split, ${counted(n, group ? `${group} case` : "case")}`;
}

export function footnoteOf({ runs, clusters, clusteredBy }: Comparison): string {
  const clustering = `95% intervals, clustered by ${clusteredBy} (${counted(clusters, clusteredBy)})`;
  if (runs.length === 1) return `${clustering}.`;
  return `Differences are paired against ${runs[0]!.name}, with ${clustering}. A star marks one that leaves out zero.`;
}

/** `paired` are the metrics whose differences are shown. */
export function comparisonTable({ runs }: Comparison, paired = PAIRED): Table {
  const shown = METRICS.filter((metric) => HEADLINE.includes(metric) || paired.includes(metric));
  const columns: [string, (run: ComparedRun) => string][] = [
    ["Run", ({ name }) => name],
    ["Engine", ({ summary }) => summary.engine],
  ];
  for (const metric of shown) {
    columns.push([METRIC_NAMES[metric], ({ scores }) => formatScore(scores[metric].value)]);
    if (!paired.includes(metric)) continue;
    const own = ({ scores }: ComparedRun) => `${formatInterval(scores[metric])} `;
    columns.push([
      runs.length > 1 ? "Difference" : "Interval",
      (run) => (run.differences ? formatDifference(run.differences[metric]) : runs.length > 1 ? "" : own(run)),
    ]);
  }
  if (runs.some(({ summary }) => summary.model !== null)) {
    columns.push(["Fallback", ({ summary }) => formatRate(summary.fallbackRate)]);
  }
  if (runs.some(({ summary }) => summary.failed > 0)) columns.push(["Failed", ({ summary }) => String(summary.failed)]);
  const rows = runs.map((run) => columns.map(([, cellOf]) => cellOf(run)));
  return { header: columns.map(([title]) => title), rows, textColumns: 2 };
}

/** For spreadsheets: a row for each run and metric, with one number to a cell. */
function longTable({ protocol, split, n, runs }: Comparison): Table {
  const cellsOf = (estimate?: Estimate) =>
    [estimate?.value, estimate?.low, estimate?.high].map((cell) => `${cell ?? ""}`);
  return {
    header: "run engine protocol split metric n value low high difference difference_low difference_high".split(" "),
    rows: runs.flatMap(({ name, summary, scores, differences }) =>
      METRICS.map((metric) => [
        ...[name, summary.engine, protocol, split, metric, String(n)],
        ...cellsOf(scores[metric]),
        ...cellsOf(differences?.[metric]),
      ]),
    ),
    textColumns: 5,
  };
}

/** What was said of most of a run's cases, such as that the local engine stood in for a chat model. */
export function caveatsOf(runs: { name: string; summary: Summary }[]): string[] {
  const said = runs.flatMap(({ name, summary: { remarks, n } }) =>
    remarks.filter(({ count }) => count > n / 2).map(({ text }) => ({ name, text })),
  );
  const groups = [...groupBy(said, ({ text }) => text)];
  return groups.map(([text, group]) => `${[...new Set(group.map(({ name }) => name))].join(", ")}: ${text}`);
}

/** How much the runs read, once for each set of files. */
export function extentsOf(runs: { summary: Summary }[]): string[] {
  return [...new Set(runs.flatMap(({ summary: { data } }) => (data ? describeExtent(data) : [])))];
}

export function describeComparison(comparison: Comparison, layout: Layout = "text", paired?: Metric[]): string {
  if (layout === "csv") return LAYOUTS.csv(longTable(comparison));
  const caption = [
    `${captionOf(comparison)}.`,
    ...extentsOf(comparison.runs),
    footnoteOf(comparison),
    ...caveatsOf(comparison.runs),
  ].join(" ");
  return LAYOUTS[layout]({ ...comparisonTable(comparison, paired), caption });
}
