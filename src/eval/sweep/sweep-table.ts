import { formatCount } from "../../domain/wording.ts";
import { caveatsOf, extentsOf, HEADLINE } from "../comparison-table.ts";
import { formatRate, METRIC_NAMES } from "../describe.ts";
import { groupBy } from "../filters.ts";
import type { Summary } from "../run-log.ts";
import { formatScore, type Table } from "../tables.ts";
import type { SweepResult } from "./sweep.ts";

function cellOf(summary: Summary): string {
  const { model, engine, fallbackRate, failed } = summary;
  return [
    HEADLINE.map((metric) => formatScore(summary[metric])).join(" / "),
    ...(model === null ? [] : [`${engine}, fallback ${formatRate(fallbackRate)}`]),
    ...(failed === 0 ? [] : [`${formatCount(failed)} failed`]),
  ].join(", ");
}

/** The last dimension runs down the side and the others across the top. Runs need not share their cases. */
export function sweepTable(results: SweepResult[]): Table {
  const columns = [...groupBy(results, ({ names }) => JSON.stringify(names.slice(0, -1))).values()];
  const casesOf = ({ protocol, split, n }: Summary) => `${protocol}, ${split}, n = ${formatCount(n)}`;
  const sharesCases = (column: SweepResult[]) => new Set(column.map(({ summary }) => casesOf(summary))).size === 1;
  const heading = (column: SweepResult[]) => {
    const { names, summary } = column[0]!;
    const title = names.slice(0, -1).join(", ") || "Scores";
    return sharesCases(column) ? `${title} (${casesOf(summary).replace(`${title}, `, "")})` : title;
  };
  const rows = columns[0]!.map(({ names }, row) => [
    names.at(-1)!,
    ...columns.map((column) => {
      const { summary } = column[row]!;
      return sharesCases(column) ? cellOf(summary) : `${cellOf(summary)} (${casesOf(summary)})`;
    }),
  ]);
  const engine = results.every(({ summary }) => summary.model === null) ? ", on the local engine" : "";
  const caveats = caveatsOf(results.map(({ summary }) => ({ name: summary.topology, summary })));
  const caption = [
    `${HEADLINE.map((metric) => METRIC_NAMES[metric]).join(" / ")}${engine}.`,
    ...extentsOf(results),
    ...caveats,
  ].join(" ");
  return { header: ["Run", ...columns.map(heading)], rows, textColumns: 1, caption };
}
