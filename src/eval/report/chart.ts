import { html, type Markup } from "./markup.ts";

export const WIDTH = 540;
const MARGIN = { top: 12, right: 22, bottom: 42 };

/** Okabe and Ito's colours, which stay apart for colour-blind readers, and a few more. */
const COLOURS = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#7f3c8d",
  "#555555",
  "#8c6d31",
  "#9aa300",
  "#8b0000",
  "#000000",
];

export const colourOf = (run: number) => COLOURS[run % COLOURS.length]!;

export interface Axis {
  title: string;
  low: number;
  high: number;
  ticks: [value: number, label: string][];
}

/** An axis that ends on round numbers and covers the values. */
export function roundAxis(title: string, values: number[], format?: (value: number, digits: number) => string): Axis {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max(most - least, 0.004) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough)!;
  const [first, last] = [Math.floor(least / step), Math.max(Math.ceil(most / step), Math.floor(least / step) + 1)];
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const ticks = Array.from({ length: last - first + 1 }, (_, at): Axis["ticks"][number] => {
    const value = (first + at) * step;
    return [value, value === 0 ? "0" : (format?.(value, digits) ?? value.toFixed(digits))];
  });
  return { title, low: first * step, high: last * step, ticks };
}

export interface Chart {
  title: string;
  note: string;
  x: Axis;
  y: Axis;
  height?: number;
  /** Room for the labels of the vertical axis. */
  left?: number;
  marks(x: (value: number) => number, y: (value: number) => number): Markup[];
}

export function figure({ title, note, x, y, height = 330, left = 54, marks }: Chart): Markup {
  const [right, bottom] = [WIDTH - MARGIN.right, height - MARGIN.bottom];
  const toX = (value: number) => left + ((value - x.low) / (x.high - x.low)) * (right - left);
  const toY = (value: number) => bottom - ((value - y.low) / (y.high - y.low)) * (bottom - MARGIN.top);
  const columns = x.ticks.map(
    ([value, label]) => html`<path class="grid" d="M${toX(value)} ${MARGIN.top}V${bottom}"/>
      <text x="${toX(value)}" y="${bottom + 16}" text-anchor="middle">${label}</text>`,
  );
  const rows = y.ticks.map(
    ([value, label]) => html`<path class="grid" d="M${left} ${toY(value)}H${right}"/>
      <text x="${left - 8}" y="${toY(value) + 4}" text-anchor="end">${label}</text>`,
  );
  return html`<figure><figcaption><b>${title}</b> ${note}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${title}">${columns}${rows}
      <text x="${(left + right) / 2}" y="${height - 6}" text-anchor="middle">${x.title}</text>
      <text transform="translate(12 ${(MARGIN.top + bottom) / 2}) rotate(-90)" text-anchor="middle">${y.title}</text>
      ${marks(toX, toY)}
    </svg></figure>`;
}

export function dot(x: number, y: number, run: number, tip: string, radius = 4): Markup {
  return html`<circle cx="${x}" cy="${y}" r="${radius}" fill="${colourOf(run)}"><title>${tip}</title></circle>`;
}

export function line(points: [number, number][], run: number, tip: string): Markup {
  const pairs = points.map(([x, y]) => html`${x},${y} `);
  return html`<polyline points="${pairs}" stroke="${colourOf(run)}"><title>${tip}</title></polyline>`;
}
