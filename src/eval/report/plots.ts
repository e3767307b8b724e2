import * as Plot from "@observablehq/plot";
import { counted } from "../../domain/wording.ts";
import { DEPTH } from "../cases.ts";
import type { Comparison } from "../compare.ts";
import { formatDifference } from "../comparison-table.ts";
import { METRIC_NAMES } from "../describe.ts";
import type { Metric } from "../metrics.ts";
import type { RunLog } from "../run-log.ts";
import { formatScore } from "../tables.ts";
import { figure } from "./chart.ts";
import { colourOf, type Markup } from "./layout.ts";

const colour = ({ run }: { run: number }) => colourOf(run);

/** Lines of at most 52 characters, broken at a space where there is one. A sweep's names differ only at their ends. */
const linesOf = (name: string) => name.match(/\S.{0,51}(?=\s|$)|\S{52}/gu) ?? [];
const LINE_PX = 14;

function differencesIn(metric: Metric, { runs }: Comparison): Markup {
  let heightPx = 0;
  const rows = runs.slice(1).map(({ name, differences }, at) => {
    const lines = linesOf(`${at + 2}. ${name}`);
    heightPx += LINE_PX * lines.length + 22;
    const tip = `${name}: ${formatDifference(differences![metric])}`;
    return { ...differences![metric], run: at + 1, label: lines.join("\n"), tip, y: heightPx - 10 };
  });
  const margins = { marginTop: 4, marginBottom: 40, marginLeft: 16 };
  return figure({
    title: `${METRIC_NAMES[metric]} against ${runs[0]!.name}.`,
    note: "Paired differences, with 95% intervals.",
    ...margins,
    height: heightPx + margins.marginTop + margins.marginBottom,
    x: { label: `difference in ${METRIC_NAMES[metric]}`, grid: true, nice: true, ticks: 5 },
    y: { domain: [heightPx, 0], axis: null },
    marks: [
      Plot.ruleX([0], { strokeDasharray: "4 3" }),
      Plot.text(rows, {
        ...{ y: "y", text: "label", frameAnchor: "left", lineAnchor: "bottom", dy: -9, lineHeight: LINE_PX / 12 },
        ...{ fill: "currentColor", stroke: "white", strokeWidth: 4 },
      }),
      Plot.ruleY(rows, { y: "y", x1: "low", x2: "high", stroke: colour, strokeWidth: 2 }),
      Plot.dot(rows, { y: "y", x: "value", fill: colour, r: 4, title: "tip" }),
    ],
  });
}

function accuracyByK({ runs }: Comparison, logs: RunLog[]): Markup {
  const points = logs.flatMap(({ lines }, run) =>
    Array.from({ length: DEPTH }, (_, at) => {
      const share = lines.filter(({ rank }) => rank !== null && rank <= at + 1).length / lines.length;
      return { run, name: runs[run]!.name, k: at + 1, share };
    }),
  );
  return figure({
    title: "Accuracy by k.",
    note: "The share of cases whose actual place is among the first k.",
    x: { label: "k", ticks: [1, 5, 10, 15, 20] },
    y: { label: "Acc@k", grid: true, nice: true, ticks: 6 },
    marks: [Plot.line(points, { x: "k", y: "share", z: "run", stroke: colour, strokeWidth: 2, title: "name" })],
  });
}

function calibration({ runs, n }: Comparison): Markup {
  const bins = runs.flatMap(({ name, summary }, run) =>
    summary.calibration.bins.map((bin) => ({ ...bin, run, tip: `${name}: ${counted(bin.n, "case")}` })),
  );
  const position = { x: "confidence", y: "accuracy" };
  return figure({
    title: "Calibration.",
    note: "On the diagonal, a stated probability is how often the first place is right. Larger dots hold more cases.",
    x: { label: "probability given to the first place", domain: [0, 1], ticks: 5 },
    y: { label: "share that was right", domain: [0, 1], grid: true, ticks: 5 },
    r: { domain: [0, n], range: [1.5, 9] },
    marks: [
      Plot.link([0], { x1: 0, y1: 0, x2: 1, y2: 1, strokeDasharray: "4 3" }),
      Plot.line(bins, { ...position, z: "run", stroke: colour }),
      Plot.dot(bins, { ...position, r: "n", fill: colour, title: "tip" }),
    ],
  });
}

function costAgainstAccuracy({ runs, n }: Comparison): Markup {
  const inTokens = runs.some(({ summary }) => summary.tokens > 0);
  const unit = inTokens ? "tokens a case" : "median ms a case";
  const points = runs.map(({ name, scores, summary }, run) => {
    const cost = inTokens ? summary.tokens / n : summary.latencyMs.median;
    return {
      ...scores.acc1,
      run,
      cost,
      tip: `${name}: ${formatScore(scores.acc1.value)} at ${cost?.toFixed(1)} ${unit}`,
    };
  });
  return figure({
    title: "Cost against accuracy.",
    note: inTokens ? "Cached replies count as when first given." : "Times are from whichever machine made each run.",
    x: { label: unit, zero: true, nice: true, ticks: 5, insetLeft: 12 },
    y: { label: "Acc@1, with its 95% interval", grid: true, nice: true, ticks: 6 },
    marks: [
      Plot.ruleX(points, { x: "cost", y1: "low", y2: "high", stroke: colour }),
      Plot.dot(points, { x: "cost", y: "value", fill: colour, r: 9, title: "tip" }),
      Plot.text(points, {
        x: "cost",
        y: "value",
        text: ({ run }) => `${run + 1}`,
        fill: "white",
        pointerEvents: "none",
      }),
    ],
  });
}

export function plotsOf(comparison: Comparison, logs: RunLog[], paired: Metric[]): Markup[] {
  return [
    ...(comparison.runs.length > 1 ? paired : []).map((metric) => differencesIn(metric, comparison)),
    accuracyByK(comparison, logs),
    calibration(comparison),
    costAgainstAccuracy(comparison),
  ];
}
