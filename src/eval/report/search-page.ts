import * as Plot from "@observablehq/plot";
import { html } from "hono/html";
import { counted } from "../../domain/wording.ts";
import { formatDifference } from "../comparison-table.ts";
import { METRIC_NAMES } from "../describe.ts";
import { candidateTable, effortOf, formatCost, HOLDOUT_NOTE, remarksOf, verdictOf } from "../search/describe.ts";
import type { SearchResult } from "../search/result.ts";
import type { Cost } from "../search/standings.ts";
import { figure } from "./chart.ts";
import { colourOf, type Markup, pageOf, tableOf } from "./layout.ts";

const COST_NAMES: Record<keyof Cost, string> = { tokens: "tokens", usd: "dollars", ms: "ms", steps: "agents' steps" };

function accuracyAgainstCost({ race, metric, costUnit, caps, best }: SearchResult): Markup {
  const start = race[0]!;
  // Candidates ran different numbers of cases, so each is placed by its paired difference from the starting point.
  const placed = (difference: number | null) => (difference === null ? null : start.score.value + difference);
  const points = race.map(({ name, n, cost, difference, onFrontier }) => ({
    ...{ name, n, onFrontier, x: cost[costUnit], y: placed(difference.value) },
    ...{ low: placed(difference.low), high: placed(difference.high) },
    tip: `${name}: ${formatDifference(difference)} on ${counted(n, "case")}; ${formatCost(cost)}`,
  }));
  const frontier = points.filter(({ onFrontier }) => onFrontier).sort((one, other) => one.x! - other.x!);
  const [at, colour] = [{ x: "x", y: "y" }, colourOf(0)];
  const named = (name: string, text: string, dy: number) =>
    Plot.text(
      points.filter((point) => point.name === name),
      { ...at, text: () => text, dy, fill: "currentColor", stroke: "white", fontWeight: "bold" },
    );
  return figure({
    title: "Accuracy against cost.",
    note: "Larger dots ran more cases. The blue line is the frontier: at each cost, the candidate whose interval has the highest low end.",
    height: 340,
    x: { label: `${COST_NAMES[costUnit]} a case`, nice: true, ticks: 5, inset: 20 },
    y: { label: `${METRIC_NAMES[metric]} in the race`, grid: true, nice: true, ticks: 6, inset: 10 },
    r: { domain: [0, start.n], range: [2, 6] },
    marks: [
      Plot.ruleX([costUnit === "steps" ? null : caps[costUnit]], { strokeDasharray: "4 3", title: () => "the cap" }),
      Plot.dot(points, { ...at, r: "n", fill: "#8993a1", fillOpacity: 0.5, title: "tip" }),
      Plot.ruleX(frontier, { x: "x", y1: "low", y2: "high", stroke: colour, strokeOpacity: 0.5 }),
      Plot.line(frontier, { ...at, stroke: colour, strokeWidth: 2, ariaDescription: "the frontier" }),
      Plot.dot(frontier, { ...at, r: "n", fill: colour, title: "tip" }),
      named(start.name, "start", 16),
      named(best.name, "best", -16),
    ],
  });
}

/** It names no user and no place. */
export function searchPage(result: SearchResult): string {
  const raced = result.race.toSorted((one, other) => other.n - one.n || other.difference.value - one.difference.value);
  const race = candidateTable(result, raced);
  const rows = race.rows.map((row, at) => [...row, raced[at]!.onFrontier ? "yes" : ""]);
  const body = html`<p class="verdict">${verdictOf(result)}</p>
    <p>${effortOf(result)}</p>${remarksOf(result).map((remark) => html`<p>${remark}</p>`)}
    <h2>Finalists</h2><p>${HOLDOUT_NOTE}</p>${tableOf(candidateTable(result, result.finalists), false)}
    <h2>The race</h2>
    <p>Each candidate on the cases that it ran before it was dropped. These figures chose the finalists, so they flatter them.</p>
    ${accuracyAgainstCost(result)}
    ${tableOf({ ...race, header: [...race.header, "Frontier"], rows }, false)}`;
  return pageOf(`search among ${counted(result.candidates, "candidate")}`, body);
}
