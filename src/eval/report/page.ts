import { createHash } from "node:crypto";
import { counted, formatCount } from "../../domain/wording.ts";
import { type ComparedRun, type Comparison, comparable } from "../compare.ts";
import { captionOf, comparisonTable, footnoteOf } from "../comparison-table.ts";
import { formatRate } from "../describe.ts";
import { MISS_CAUSES } from "../metrics.ts";
import type { RunLog } from "../run-log.ts";
import { formatScore, type Table } from "../tables.ts";
import { caseBrowser, SCRIPT } from "./case-browser.ts";
import { colourOf } from "./chart.ts";
import { html, Markup } from "./markup.ts";
import { plotsOf } from "./plots.ts";

const STYLE = `
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1160px; margin: 32px auto; padding: 0 20px; }
h1 { font-size: 24px; margin: 0 0 4px; }
h2 { font-size: 18px; margin: 36px 0 8px; }
p, small, .quiet, figcaption, output { color: #5a6575; }
figcaption b { color: #1c2430; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 10px; border-bottom: 1px solid #e3e7ec; text-align: left; vertical-align: top; }
th { border-bottom-color: #8993a1; vertical-align: bottom; }
.figure { text-align: right; white-space: pre; }
.swatch { display: inline-block; width: 10px; height: 10px; border-radius: 50%; margin-right: 7px; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 18px; position: sticky; top: 0; background: #fff; padding: 8px 0; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)); gap: 20px 36px; }
figure { margin: 0; display: flex; flex-direction: column; justify-content: space-between; font-size: 14px; }
svg text { font-size: 12px; fill: #5a6575; }
polyline { fill: none; stroke-width: 2; }
.grid { stroke: #e9edf1; }
.rule { stroke: #1c2430; stroke-dasharray: 4 3; }
form { display: flex; flex-wrap: wrap; align-items: baseline; gap: 8px 16px; margin: 12px 0; }
select, input, button { font: inherit; max-width: 260px; }
button { margin-top: 12px; }
.cases { table-layout: fixed; min-width: 760px; overflow-wrap: anywhere; }
.cases th:nth-child(n + 4) { width: 26%; }
ol { margin: 0; padding-left: 20px; }
.hit { color: #00734f; }
.miss { color: #a8430a; font-weight: 400; }
pre { font-size: 12px; overflow-x: auto; }
`;

const swatch = (run: number) => html`<span class="swatch" style="background: ${colourOf(run)}"></span>`;

/** Each row is a run. */
function tableOf({ header, rows, textColumns }: Table): Markup {
  const kind = (at: number) => (at < textColumns ? "name" : "figure");
  const cellsOf = (row: string[], run: number) =>
    row.map((cell, at) => html`<td class="${kind(at)}">${at === 0 && swatch(run)}${cell}</td>`);
  return html`<div class="scroll"><table>
    <thead><tr>${header.map((title, at) => html`<th class="${kind(at)}">${title}</th>`)}</tr></thead>
    <tbody>${rows.map((row, run) => html`<tr>${cellsOf(row, run)}</tr>`)}</tbody></table></div>`;
}

type Column = [title: string, cellOf: (summary: ComparedRun["summary"]) => string];

function section(title: string, { runs }: Comparison, columns: Column[]): Markup {
  const header = ["Run", ...columns.map(([heading]) => heading)];
  const rows = runs.map(({ name, summary }) => [name, ...columns.map(([, cellOf]) => cellOf(summary))]);
  return html`<h2>${title}</h2>${tableOf({ header, rows, textColumns: 1 })}`;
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
  return [
    section("Acc@1 / MRR@20 by group", comparison, byGroup),
    section("Why it missed", comparison, [
      ...byCause,
      ["Pool recall", ({ poolRecall }) => formatScore(poolRecall)],
      ["Pool size", ({ poolSize }) => String(poolSize)],
      ["Coverage efficiency", ({ coverageEfficiency }) => formatScore(coverageEfficiency, 4)],
    ]),
    section("Other measures", comparison, [
      ["Category Acc@1", ({ categoryAcc1 }) => formatScore(categoryAcc1)],
      ["Median error, km", ({ errorKm }) => errorKm.median?.toFixed(2) ?? "-"],
      ["Calibration error", ({ calibration }) => formatScore(calibration.ece)],
      ["Sent back", ({ retryRate }) => formatRate(retryRate)],
      ["Fallback", ({ fallbackRate }) => formatRate(fallbackRate)],
      ["Tokens", ({ tokens }) => formatCount(tokens)],
      ["Median ms", ({ latencyMs }) => latencyMs.median!.toFixed(1)],
    ]),
  ];
}

/** One HTML file that needs nothing else. Its policy forbids every request, and every script but its own. */
export function reportPage(comparison: Comparison, whole: RunLog[]): string {
  const logs = comparable(whole, comparison.group);
  const names = comparison.runs.map(({ name }) => name);
  const scriptHash = createHash("sha256").update(SCRIPT).digest("base64");
  const remarks = comparison.runs.flatMap(({ name, summary }) =>
    summary.remarks.map(({ text, count }) => html`<p>${name}, ${formatCount(count)} of the cases: ${text}</p>`),
  );
  const headers = logs.map(
    ({ header }, run) =>
      html`<details><summary>${names[run]!}</summary><pre>${JSON.stringify(header, null, 2)}</pre></details>`,
  );
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
    <title>Whither: ${captionOf(comparison)}</title><style>${new Markup(STYLE)}</style></head>
    <body><h1>${captionOf(comparison)}</h1><p>${footnoteOf(comparison)}</p>
    ${tableOf(comparisonTable(comparison))}${remarks}
    <section><h2>Plots</h2>
    <div class="legend">${names.map((name, run) => html`<span>${swatch(run)}${name}</span>`)}</div>
    <div class="plots">${plotsOf(comparison, logs)}</div></section>
    ${breakdowns(comparison)}
    ${logs.length > 1 && caseBrowser(names, logs)}
    <h2>How each run was made</h2>${headers}
    </body></html>\n`.text;
}
