import { labelOf } from "../../domain/prediction.ts";
import { formatClock } from "../../domain/time.ts";
import { counted, formatPercent } from "../../domain/wording.ts";
import { type Forecast, type ForecastInput, forecast } from "../../forecast/forecast.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import type { Whither } from "../../workspace/whither.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, decimalNumber, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

function describeForecast({ user, from, hours, topology, engines, visits, notices }: Forecast): string {
  const how = engines.length > 0 ? ` (topology ${topology}, ${engines.join(" and ")} engine)` : "";
  const row = (when: string, figures: string[], place: string) =>
    `${when.padEnd(16)}${figures.map((figure) => figure.padStart(13)).join("")}  ${place}`;
  const rows = visits.map(({ at, offsetMin, timeProbability, place, alternatives, probability, confidence }) => {
    const others = alternatives.map((other) => `${labelOf(other)} ${formatPercent(other.probability)}`);
    return row(
      formatClock({ atMs: Date.parse(at), offsetMin }),
      [probability, timeProbability, place.probability, confidence].map(formatPercent),
      `${labelOf(place)}${others.length > 0 ? ` (or ${others.join(", ")})` : ""}`,
    );
  });
  return [
    `User ${user}, ${counted(hours, "hour")} from ${from}${how}`,
    ...(rows.length > 0
      ? [row("Local time", ["Chance", "Any visit", "If so, here", "All so far"], "Place"), ...rows]
      : []),
    ...notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

export const command = defineCommand("forecast", "forecast a user's visits over the next hours")
  .requiredOption("--user <id>", "whose visits")
  .requiredOption("--from <time>", "the start; local time without an offset")
  .option("--hours <n>", "how far ahead, up to 168 (default: 24)", decimalNumber)
  .option("--min-chance <p>", "leave out times at which a visit is less likely than this (default: 0.2)", decimalNumber)
  .option("--topology <name|file>", "which agents run (default: full)")
  .action(async (options: CommonOptions & ModelFlags & ForecastInput & { topology?: string }) => {
    const { user, from, hours, minChance } = options;
    const topology = await loadTopology(options.topology);
    const work = (whither: Whither) => forecast(whither, { user, from, hours, minChance }, { topology });
    const result = await withWhither(options, work, { models: modelOptionsFrom(options, topology) });
    printResult(options, result, describeForecast);
  });

withModelOptions(command);
