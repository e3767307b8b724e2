import { html } from "hono/html";
import { counted, formatCount } from "../../domain/wording.ts";
import { type Comparison, comparable } from "../compare.ts";
import { captionOf, comparisonTable, extentsOf, footnoteOf, PAIRED } from "../comparison-table.ts";
import { formatDollars, formatRate } from "../describe.ts";
import { type Group, type Metric, MISS_CAUSES } from "../metrics.ts";
import type { RunLog, Summary } from "../run-log.ts";
import { formatScore } from "../tables.ts";
import { caseBrowser, type TranscriptText } from "./case-browser.ts";
import { CASE_SCRIPT } from "./case-script.ts";
import { badge, glossary, type Markup, pageOf, tableOf } from "./layout.ts";
import { plotsOf } from "./plots.ts";

const GROUP_MEANINGS: Record<Group, string> = {
  revisit: "The user had been to the actual place before.",
  "first-visit": "The user had not.",
  inactive: "The 30% of users with the fewest training trips.",
  normal: "The middle 40%.",
  "very-active": "The 30% with the most.",
  sparse: "The user had made at most five earlier trips.",
};

const CAUSE_MEANINGS: Record<(typeof MISS_CAUSES)[number], string> = {
  "model-failure": "The run failed on the case, or a chat model did and the local engine answered.",
  "not-in-pool": "The actual place was never a candidate.",
  "wrong-category": "It was a candidate, but the first place is of another category.",
  misranked: "It was a candidate, but another place of its category came first.",
};

type Column = [title: string, cellOf: (summary: Summary) => string];

function section(title: string, { runs }: Comparison, columns: Column[], terms: Record<string, string>): Markup {
  const header = ["Run", ...columns.map(([heading]) => heading)];
  const rows = runs.map(({ name, summary }) => [name, ...columns.map(([, cellOf]) => cellOf(summary))]);
  return html`<section aria-label="${title}"><h2>${title}</h2>${tableOf({ header, rows, textColumns: 1 })}${glossary(terms)}</section>`;
}

function chatModels(comparison: Comparison): Markup {
  const columns: Column[] = [
    ["Model", ({ model }) => model ?? "-"],
    ["Asked", ({ askedRate }) => formatRate(askedRate)],
    ["Fallback", ({ fallbackRate }) => formatRate(fallbackRate)],
    ["Mended", ({ mendedRate }) => formatRate(mendedRate)],
    ["Tokens", ({ tokens }) => formatCount(tokens)],
    ["Tokens a case", ({ tokens, n }) => formatCount(Math.round(tokens / n))],
    ["Cost", ({ costUsd }) => formatDollars(costUsd)],
  ];
  return section("Chat models", comparison, columns, {
    Asked: "Cases in which a model was asked.",
    Fallback: "Cases in which it gave no usable reply, so that the local engine answered.",
    Mended: "Cases in which a reply had to be put right.",
    Cost: "Of all the cases, at the run's --price. A cached reply counts as when it was first given.",
  });
}

function breakdowns(comparison: Comparison): Markup[] {
  const groups = Object.entries(comparison.runs[0]!.summary.groups).filter(([, { n }]) => n > 0);
  const byGroup = groups.map(
    ([group, { n }]): Column => [
      `${group}\n${counted(n, "case")}`,
      ({ groups }) => `${formatScore(groups[group]!.acc1)} / ${formatScore(groups[group]!.mrr20)}`,
    ],
  );
  const byCause = MISS_CAUSES.map((cause): Column => [cause, ({ misses }) => formatCount(misses[cause]!)]);
  const others: Column[] = [
    ["Pool recall", ({ poolRecall }) => formatScore(poolRecall)],
    ["Pool size", ({ poolSize }) => String(poolSize)],
    ["Coverage\nefficiency", ({ coverageEfficiency }) => formatScore(coverageEfficiency, 4)],
    ["Category\nAcc@1", ({ categoryAcc1 }) => formatScore(categoryAcc1)],
    ["Median\nerror, km", ({ errorKm }) => errorKm.median?.toFixed(2) ?? "-"],
    ["Calibration\nerror", ({ calibration }) => formatScore(calibration.ece)],
    ["Sent back", ({ retryRate }) => formatRate(retryRate)],
    ["Median ms", ({ latencyMs }) => latencyMs.median?.toFixed(1) ?? "-"],
  ];
  return [
    section("Acc@1 / MRR@20 by group", comparison, byGroup, GROUP_MEANINGS),
    section("Why it missed", comparison, byCause, CAUSE_MEANINGS),
    section("Other measures", comparison, others, {
      "Pool recall": "How often the actual place was a candidate. Coverage efficiency divides that by the pool's size.",
      "Sent back": "Cases in which a step ran again, as after a critique.",
    }),
  ];
}

interface ReportOptions {
  /** The metrics whose differences are shown and plotted. */
  paired?: Metric[] | undefined;
  describeTranscript: TranscriptText;
}

export function reportPage(comparison: Comparison, whole: RunLog[], options: ReportOptions): string {
  const { paired = PAIRED, describeTranscript } = options;
  const logs = comparable(whole, comparison.group);
  const names = comparison.runs.map(({ name }) => name);
  const remarks = comparison.runs.flatMap(({ name, summary }) =>
    summary.remarks.map(({ text, count }) => html`<p>${name}, ${formatCount(count)} of the cases: ${text}</p>`),
  );
  const headers = logs.map(
    ({ header }, run) =>
      html`<details><summary>${names[run]}</summary><pre>${JSON.stringify(header, null, 2)}</pre></details>`,
  );
  const body = html`<p>${[...extentsOf(comparison.runs), footnoteOf(comparison)].join(" ")}</p>
    ${tableOf(comparisonTable(comparison, paired))}${remarks}
    <h2>Plots</h2>
    <div class="legend">${names.map((name, run) => html`<span>${badge(run)}${name}</span>`)}</div>
    <div class="plots">${plotsOf(comparison, logs, paired)}</div>
    ${comparison.runs.some(({ summary }) => summary.model !== null || summary.tokens > 0) && chatModels(comparison)}
    ${breakdowns(comparison)}
    ${caseBrowser(names, logs, describeTranscript)}
    <h2>How each run was made</h2>${headers}`;
  return pageOf(captionOf(comparison), body, CASE_SCRIPT);
}
