import { parseInput } from "../../domain/errors.ts";
import { labelOf } from "../../domain/prediction.ts";
import { formatClock, HOUR_MS } from "../../domain/time.ts";
import { counted, formatPercent } from "../../domain/wording.ts";
import { type Forecast, type ForecastInput, forecastInputSchema } from "../../forecast/schemas.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import type { Whither } from "../../workspace/whither.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, decimalNumber, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

function describeForecast({ user, from, hours, topology, engines, visits, notices }: Forecast): string {
  const how = engines.length > 0 ? ` (topology ${topology}, ${engines.join(" and ")} engine)` : "";
  const hasEnds = visits.some(({ until }) => until !== null);
  const row = (arrival: string, departure: string, figures: string[], place: string) =>
    `${arrival.padEnd(17)}${hasEnds ? departure.padEnd(15) : ""}${figures.map((figure) => figure.padStart(13)).join("")}  ${place}`;
  const rows = visits.map(({ at, until, offsetMin, note, timeProbability, place, alternatives, ...chances }) => {
    const clock = (time: string | null) => (time ? formatClock({ atMs: Date.parse(time), offsetMin }) : "");
    const others = alternatives.map((other) => `${labelOf(other)} ${formatPercent(other.probability)}`);
    return row(
      clock(at),
      clock(until),
      [chances.probability, timeProbability, place.probability, chances.confidence].map(formatPercent),
      `${labelOf(place)}${note ? ` for "${note}"` : ""}${others.length > 0 ? ` (or ${others.join(", ")})` : ""}`,
    );
  });
  return [
    `User ${user}, ${counted(hours, "hour")} from ${from}${how}`,
    ...(rows.length > 0
      ? [row("Arrives", "Leaves", ["Chance", "Any visit", "If so, here", "All so far"], "Place"), ...rows]
      : []),
    ...notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

async function eventsFor(whither: Whither, { user, from, hours }: Required<ForecastInput>, path: string) {
  const { readCalendar } = await import("../../forecast/calendar.ts");
  const { cutoffMs } = await whither.scenes.resolve({ user, at: from });
  return readCalendar(path, { fromMs: cutoffMs, untilMs: cutoffMs + hours * HOUR_MS });
}

export const command = defineCommand("forecast", "forecast a user's visits over the next hours")
  .requiredOption("--user <id>", "whose visits")
  .requiredOption("--from <time>", "the start; local time without an offset")
  .option("--hours <n>", "how far ahead, up to 168 (default: 24)", decimalNumber)
  .option("--min-chance <p>", "leave out times at which a visit is less likely than this (default: 0.2)", decimalNumber)
  .option("--calendar <file>", "an .ics file, whose events become stops with their title and location as the note")
  .option("--topology <name|file>", "which agents run (default: full)")
  .action(async (options: CommonOptions & ModelFlags & ForecastInput & { topology?: string; calendar?: string }) => {
    const { user, from, hours, minChance, calendar } = options;
    const topology = await loadTopology(options.topology);
    const input = parseInput(forecastInputSchema, { user, from, hours, minChance }, "The forecast");
    const work = async (whither: Whither) => {
      const events = calendar === undefined ? [] : await eventsFor(whither, input, calendar);
      return whither.forecast({ ...input, events }, { topology });
    };
    const result = await withWhither(options, work, { models: modelOptionsFrom(options, topology) });
    printResult(options, result, describeForecast);
  });

withModelOptions(command);
