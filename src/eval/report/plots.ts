import { counted } from "../../domain/wording.ts";
import { DEPTH } from "../cases.ts";
import type { Comparison } from "../compare.ts";
import { formatDifference, formatSigned } from "../comparison-table.ts";
import { METRIC_NAMES } from "../describe.ts";
import type { Metric } from "../metrics.ts";
import type { RunLog } from "../run-log.ts";
import { formatScore } from "../tables.ts";
import { type Axis, dot, figure, line, roundAxis } from "./chart.ts";
import { html, type Markup } from "./markup.ts";

const LABEL_LENGTH = 26;

function accuracyByK({ runs }: Comparison, logs: RunLog[]): Markup {
  const depths = Array.from({ length: DEPTH }, (_, at) => at + 1);
  const curves = logs.map(({ lines }) =>
    depths.map((k) => lines.filter(({ rank }) => rank !== null && rank <= k).length / lines.length),
  );
  return figure({
    title: "Accuracy by k.",
    note: "The share of cases whose actual place is among the first k.",
    x: { title: "k", low: 1, high: DEPTH, ticks: [1, 5, 10, 15, 20].map((k) => [k, String(k)]) },
    y: roundAxis("Acc@k", curves.flat(), formatScore),
    marks: (x, y) =>
      curves
        .map((curve, run) =>
          line(
            curve.map((share, at) => [x(at + 1), y(share)]),
            run,
            runs[run]!.name,
          ),
        )
        .reverse(),
  });
}

function differencesIn(metric: Metric, { runs }: Comparison): Markup {
  const others = runs.slice(1).map(({ name, differences }) => ({ name, ...differences![metric] }));
  const ends = others.flatMap(({ value, low, high }) => [low ?? value, high ?? value]);
  const shortened = (name: string) => (name.length > LABEL_LENGTH ? `${name.slice(0, LABEL_LENGTH - 1)}…` : name);
  const ticks = others.map(({ name }, at): Axis["ticks"][number] => [at, shortened(name)]);
  const rows: Axis = { title: "", low: others.length - 0.5, high: -0.5, ticks };
  return figure({
    title: `${METRIC_NAMES[metric]} against ${runs[0]!.name}.`,
    note: "Paired differences, with 95% intervals.",
    height: 64 + 30 * others.length,
    left: 24 + 6.6 * Math.max(...ticks.map(([, label]) => label.length)),
    x: roundAxis(`difference in ${METRIC_NAMES[metric]}`, [0, ...ends], formatSigned),
    y: rows,
    marks: (x, y) => [
      html`<path class="rule" d="M${x(0)} ${y(rows.high)}V${y(rows.low)}"/>`,
      ...others.flatMap((other, at) => {
        const tip = `${other.name}: ${formatDifference(other)}`;
        const span = [other.low, other.high].map((end): [number, number] => [x(end ?? other.value), y(at)]);
        return [line(span, at + 1, tip), dot(x(other.value), y(at), at + 1, tip)];
      }),
    ],
  });
}

function calibration({ runs, n }: Comparison): Markup {
  return figure({
    title: "Calibration.",
    note: "On the diagonal, a stated probability is how often the first place is right. Larger dots hold more cases.",
    x: roundAxis("probability given to the first place", [0, 1], formatScore),
    y: roundAxis("share that was right", [0, 1], formatScore),
    marks: (x, y) => [
      html`<path class="rule" d="M${x(0)} ${y(0)}L${x(1)} ${y(1)}"/>`,
      ...runs
        .flatMap(({ name, summary: { calibration } }, run) => [
          line(
            calibration.bins.map(({ confidence, accuracy }) => [x(confidence), y(accuracy)]),
            run,
            name,
          ),
          ...calibration.bins.map(({ confidence, accuracy, n: size }) =>
            dot(x(confidence), y(accuracy), run, `${name}: ${counted(size, "case")}`, 1.5 + 7 * Math.sqrt(size / n)),
          ),
        ])
        .reverse(),
    ],
  });
}

function costAgainstAccuracy({ runs, n }: Comparison): Markup {
  const inTokens = runs.some(({ summary }) => summary.tokens > 0);
  const unit = inTokens ? "tokens a case" : "median ms a case";
  const points = runs.map(({ name, scores, summary }) => ({
    name,
    cost: inTokens ? summary.tokens / n : summary.latencyMs.median!,
    ...scores.acc1,
  }));
  const ends = points.flatMap(({ value, low, high }) => [low ?? value, high ?? value]);
  return figure({
    title: "Cost against accuracy.",
    note: inTokens ? "Cached replies count as when first given." : "Times are from whichever machine made each run.",
    x: roundAxis(unit, [0, ...points.map(({ cost }) => cost)]),
    y: roundAxis("Acc@1, with its 95% interval", ends, formatScore),
    marks: (x, y) =>
      points.flatMap(({ name, cost, value, low, high }, run) => {
        const tip = `${name}: ${formatScore(value)} at ${cost.toFixed(1)} ${unit}`;
        return [
          line(
            [low, high].map((end) => [x(cost), y(end ?? value)]),
            run,
            tip,
          ),
          dot(x(cost), y(value), run, tip, 5),
        ];
      }),
  });
}

export function plotsOf(comparison: Comparison, logs: RunLog[]): Markup[] {
  const paired = comparison.runs.length > 1 ? (["acc1", "mrr20"] as const) : [];
  return [
    ...paired.map((metric) => differencesIn(metric, comparison)),
    accuracyByK(comparison, logs),
    calibration(comparison),
    costAgainstAccuracy(comparison),
  ];
}
