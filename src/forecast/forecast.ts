import { topologyOf } from "../../graphs/topologies/index.ts";
import { best } from "../collections/sorted.ts";
import { parseInput } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import { MAX_RECENT, type QueryInput } from "../domain/query.ts";
import type { Scenes } from "../domain/scene.ts";
import { formatInstant, formatLocal, HOUR_MS } from "../domain/time.ts";
import type { Visit } from "../domain/visit.ts";
import { giveWay } from "../runtime/give-way.ts";
import type { RunOptions } from "../workspace/runs.ts";
import { arrivalsWithin } from "./arrivals.ts";
import { usualDeparture } from "./departures.ts";
import { type Forecast, type ForecastInput, forecastInputSchema } from "./schemas.ts";

const ALTERNATIVES = 2;

export type ForecastOptions = Pick<RunOptions, "topology" | "signal">;

/** What a forecast needs of `Whither`. */
export interface Forecaster {
  scenes: Scenes;
  preview(query: QueryInput, options: ForecastOptions): Promise<Prediction>;
}

/**
 * The likely visits of the next hours, at the times of the user's routine and events. At each the prediction graph runs
 * with the forecast so far as recent visits, and with the workspace as it was at the start. Nothing is stored.
 *
 * @example
 * const { visits } = await forecast(whither, { user: "349", from: "2012-12-21T06:00", hours: 12 });
 */
export async function forecast(
  whither: Forecaster,
  input: ForecastInput,
  options: ForecastOptions = {},
): Promise<Forecast> {
  await giveWay();
  const {
    user,
    from,
    hours,
    minChance,
    recent: given,
    events,
  } = parseInput(forecastInputSchema, input, "The forecast");
  const topology = topologyOf(options.topology);
  const query = await whither.scenes.resolve({ user, at: from, recent: given });
  const start = { atMs: query.cutoffMs, offsetMin: query.offsetMin };
  await giveWay();
  const scene = whither.scenes.open(query);
  await giveWay();
  const times = arrivalsWithin(scene, start, start.atMs + hours * HOUR_MS, events);
  await giveWay();
  const bar = Math.min(minChance, best(times, 1, ({ chance }) => chance)[0]?.chance ?? 1);

  const asOf = formatInstant(start.atMs);
  const recent = query.recent.map(inline);
  const visits: Forecast["visits"] = [];
  const engines = new Set<string>();
  const notices = new Set<string>();
  const listed = times.filter(({ chance }) => chance >= bar);
  for (const [index, { chance, note = null, untilMs: bookedUntilMs, ...moment }] of listed.entries()) {
    await giveWay();
    const asked = {
      user,
      at: formatLocal(moment),
      asOf,
      note,
      recent: recent.slice(-MAX_RECENT),
      top: 1 + ALTERNATIVES,
    };
    const prediction = await whither.preview(asked, { topology, signal: options.signal });
    for (const { agent, engine, fallback } of prediction.steps) {
      engines.add(engine);
      if (fallback) notices.add(`${agent} fell back to local: ${fallback}`);
    }
    for (const notice of prediction.notices) notices.add(notice);
    const [place, ...alternatives] = prediction.places;
    if (!place) continue;
    const probability = chance * place.probability;
    const confidence = (visits.at(-1)?.confidence ?? 1) * probability;
    const leftMs = bookedUntilMs ?? usualDeparture(scene, place.id, moment);
    const untilMs = leftMs && Math.min(leftMs, listed[index + 1]?.atMs ?? Infinity);
    const stay = { at: formatInstant(moment.atMs), until: formatEnd(untilMs), offsetMin: moment.offsetMin, note };
    visits.push({ ...stay, timeProbability: chance, place, alternatives, probability, confidence });
    recent.push(inline({ ...place, ...moment, place: place.id, untilMs }));
  }
  if (times.length === 0) notices.add("This user's recent days hold no visits at these hours to go by.");
  else if (bar < minChance) notices.add("No visit is likely in these hours; this is the least unlikely one.");
  return { user, from: asOf, hours, topology: topology.name, engines: [...engines], visits, notices: [...notices] };
}

const formatEnd = (untilMs?: number | null) => (untilMs ? formatInstant(untilMs) : null);

function inline({ place, lat, lon, category, name, untilMs, ...moment }: Omit<Visit, "user" | "trip">) {
  return { place, lat, lon, category, name, at: formatLocal(moment), until: formatEnd(untilMs) };
}
