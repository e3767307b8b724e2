import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import type { Table } from "../tables.ts";

/** Text that is already HTML. Anything else is escaped on its way into a page. */
export type Markup = ReturnType<typeof html>;

/** Okabe and Ito's colours, which stay apart for colour-blind readers, darkened where white must show on them. */
const COLOURS = ["#0072b2", "#c25400", "#007f5c", "#b04f86", "#946600", "#2b7a9e", "#7f3c8d", "#555555", "#8b0000"];

export const colourOf = (run: number) => COLOURS[run % COLOURS.length]!;

/** Colours repeat in a long sweep, so a run is known by its number too. */
export const badge = (run: number) =>
  html`<span class="badge" style="background: ${colourOf(run)}" data-run="${run + 1}"></span>`;

const STYLE = `
html { -webkit-text-size-adjust: 100%; }
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1200px; margin: 24px auto; padding: 0 12px; overflow-wrap: anywhere; }
h1 { font-size: 24px; margin: 0 0 4px; }
h2 { font-size: 18px; margin: 36px 0 8px; }
p, small, dd, .quiet, figcaption, output { color: #525c6b; }
figcaption b, .verdict { color: #1c2430; }
.verdict { font-size: 17px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 10px; border-bottom: 1px solid #e3e7ec; text-align: left; vertical-align: top; }
th { border-bottom-color: #8993a1; vertical-align: bottom; }
.name { overflow-wrap: normal; }
.name:first-child { min-width: 215px; overflow-wrap: anywhere; position: sticky; left: 0; background: #fff; padding-left: 0; }
.figure { text-align: right; white-space: pre; }
.badge { display: inline-block; min-width: 18px; border-radius: 9px; margin-right: 6px; color: #fff; font-size: 11px; line-height: 18px; text-align: center; }
.badge::before { content: attr(data-run); }
.legend { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-bottom: 12px; font-size: 14px; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 360px), 1fr)); gap: 24px 30px; align-items: start; }
figure { margin: 0; font-size: 14px; }
figure svg { width: 100%; max-width: 520px; }
form { display: flex; flex-wrap: wrap; align-items: end; gap: 8px 16px; margin: 12px 0; }
label { display: grid; min-width: 0; flex: 1 1 max(45%, 300px); }
select, input, button { font: inherit; font-size: 16px; min-width: 0; padding: 4px; }
button { margin-top: 12px; }
dl { display: grid; grid-template-columns: auto 1fr; gap: 2px 12px; font-size: 14px; }
dt { white-space: nowrap; }
dd { margin: 0; }
.cases { table-layout: fixed; }
.cases th:nth-child(n + 4) { width: 25%; }
.cases pre { max-height: 70vh; overflow: auto; background: #f5f7f9; padding: 6px; }
ol { margin: 0; padding-left: 20px; }
.hit { color: #00734f; }
.miss { color: #a8430a; font-weight: 400; }
pre { font-size: 12px; white-space: pre-wrap; margin: 4px 0; }
@media (max-width: 700px) {
  table { font-size: 13px; }
  .cases thead { display: none; }
  .cases, .cases tbody, .cases tr, .cases td { display: block; border: 0; padding: 2px 0; }
  .cases tr { border-top: 1px solid #8993a1; padding: 8px 0; }
  .cases td::before { content: attr(data-title) ": "; font-weight: 600; }
}
`;

/** With `badges`, each row is a run. */
export function tableOf({ header, rows, textColumns }: Table, badges = true): Markup {
  const kind = (at: number) => (at < textColumns ? "name" : "figure");
  const cellsOf = (row: string[], run: number) =>
    row.map((cell, at) => html`<td class="${kind(at)}">${badges && at === 0 && badge(run)}${cell}</td>`);
  return html`<div class="scroll" tabindex="0"><table>
    <thead><tr>${header.map((title, at) => html`<th class="${kind(at)}">${title}</th>`)}</tr></thead>
    <tbody>${rows.map((row, run) => html`<tr>${cellsOf(row, run)}</tr>`)}</tbody></table></div>`;
}

export function glossary(terms: Record<string, string>): Markup {
  return html`<dl>${Object.entries(terms).map(([term, meaning]) => html`<dt>${term}</dt><dd>${meaning}</dd>`)}</dl>`;
}

/** One HTML file that needs nothing else. Its policy forbids every request, and every script but its own. */
export function pageOf(title: string, body: Markup, script = ""): string {
  const scriptHash = createHash("sha256").update(script).digest("base64");
  return String(html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
    <title>Whither: ${title}</title><style>${raw(STYLE)}</style></head>
    <body><main><h1>${title}</h1>${body}</main><script>${raw(script)}</script></body></html>\n`);
}
