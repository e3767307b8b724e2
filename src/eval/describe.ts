import { counted, formatCount } from "../domain/wording.ts";
import type { Extent } from "./dataset.ts";
import { type Accuracy, METRICS, type Metric } from "./metrics.ts";
import type { Summary } from "./run-log.ts";
import { formatScore, LAYOUTS } from "./tables.ts";

export const METRIC_NAMES: Record<Metric, string> = {
  acc1: "Acc@1",
  acc5: "Acc@5",
  acc10: "Acc@10",
  acc20: "Acc@20",
  ndcg5: "NDCG@5",
  ndcg10: "NDCG@10",
  mrr20: "MRR@20",
};

export const formatRate = (rate: number | null) => (rate === null ? "-" : `${(rate * 100).toFixed(1)}%`);

export const formatDollars = (usd: number | null) => (usd === null ? "-" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`);

export function describeExtent({ visits, users, places, from, to }: Extent): string {
  return `Read ${counted(visits, "visit")} by ${counted(users, "user")} to ${counted(places, "place")}, from ${from} to ${to}.`;
}

function listed(label: string, items: [name: string, count: number][]): string[] {
  const some = items.filter(([, count]) => count > 0).map(([name, count]) => `${formatCount(count)} ${name}`);
  return some.length > 0 ? [`${label}: ${some.join("; ")}.`] : [];
}

/** A run's summary for the terminal. */
export function describeSummary(summary: Summary): string {
  const { topology, engine, protocol, split, n, time, history, memory, errorKm, latencyMs, tokens, failed } = summary;
  const lag = memory === "online" && summary.lessonLag > 1 ? `, ${summary.lessonLag} cases behind` : "";
  const groups: [string, Accuracy][] = [["all", summary], ...Object.entries(summary.groups)];
  const table = LAYOUTS.text({
    header: ["", "cases", ...METRICS.map((metric) => METRIC_NAMES[metric])],
    rows: groups
      .filter(([, group]) => group.n > 0)
      .map(([name, group]) => [name, formatCount(group.n), ...METRICS.map((metric) => formatScore(group[metric]))]),
    textColumns: 1,
  });
  return [
    `${topology} (${engine}${summary.model ? `, ${summary.model}` : ""}) under ${protocol}, ${split} split, ${counted(n, "case")}. Time ${time}, history ${history}, memory ${memory}${lag}.`,
    ...(summary.data ? [describeExtent(summary.data)] : []),
    "",
    table,
    "",
    ...(summary.model
      ? [
          `Asked a model in ${formatRate(summary.askedRate)} of cases; mended a reply in ${formatRate(summary.mendedRate)}; ${counted(tokens, "token")}, cached or not${summary.costUsd ? `, for ${formatDollars(summary.costUsd)}` : ""}.`,
        ]
      : []),
    `Fallback rate ${formatRate(summary.fallbackRate)}; ${formatCount(failed)} failed; median ${latencyMs.median ?? "-"} ms a case.`,
    `Category Acc@1 ${formatScore(summary.categoryAcc1)}; median error ${errorKm.median ?? "-"} km; calibration error ${formatScore(summary.calibration.ece)}.`,
    `Pool recall ${formatScore(summary.poolRecall)} with ${counted(summary.poolSize ?? 0, "place")}; coverage efficiency ${formatScore(summary.coverageEfficiency, 5)}.`,
    ...listed("Misses", Object.entries(summary.misses)),
    ...listed(
      "Dropped",
      summary.dropped.map(({ what, count }) => [what, count]),
    ),
    ...summary.remarks.map(({ text, count }) => `${counted(count, "time")}: ${text}`),
  ].join("\n");
}
