import { z } from "zod";
import { topologyOf } from "../../graphs/topologies/index.ts";
import { best } from "../collections/sorted.ts";
import { parseInput } from "../domain/errors.ts";
import { type Prediction, predictedPlaceSchema } from "../domain/prediction.ts";
import { MAX_RECENT, type QueryInput, queryInputSchema } from "../domain/query.ts";
import type { Scene, Scenes } from "../domain/scene.ts";
import {
  DAY_MS,
  formatHour,
  formatInstant,
  HOUR_MS,
  localDay,
  MINUTE_MS,
  type Moment,
  visitTimeSchema,
} from "../domain/time.ts";
import { idSchema, type PlaceEntry } from "../domain/visit.ts";
import { placeTime } from "../history/clocks.ts";
import type { RunOptions } from "../workspace/runs.ts";
import { claimVisit, stopsRead, usualTimes } from "./times.ts";

export const MAX_FORECAST_HOURS = 168;
const ALTERNATIVES = 2;
/** Leaves room for the forecast's own visits, which join the inline ones. */
const MAX_GIVEN = MAX_RECENT - 100;

export const forecastInputSchema = z.strictObject({
  user: idSchema.describe("Whose visits to forecast."),
  from: visitTimeSchema.describe("The start, in ISO 8601; local time without an offset. Nothing from then on is read."),
  hours: z.number().positive().max(MAX_FORECAST_HOURS).default(24).describe("How far ahead to look."),
  minChance: z
    .number()
    .min(0)
    .max(1)
    .default(0.2)
    .describe("Times with a lower `timeProbability` are left out, but for the likeliest one."),
  recent: queryInputSchema.shape.recent.unwrap().unwrap().max(MAX_GIVEN).default([]),
});
export type ForecastInput = z.input<typeof forecastInputSchema>;

const forecastVisitSchema = z.object({
  at: z.string().describe("In UTC."),
  offsetMin: z.number().describe("The user's clock then, in minutes east of UTC."),
  timeProbability: z.number().describe("The chance of a visit within an hour of this time."),
  place: predictedPlaceSchema.describe("Its probability assumes a visit at this time, after those listed before it."),
  alternatives: z.array(predictedPlaceSchema),
  probability: z.number().describe("The chance of a visit then, and to this place: the product of those two."),
  confidence: z.number().describe("The chance that this stop and all before it come true, so it only falls."),
});

export const forecastSchema = z.object({
  user: z.string(),
  from: z.string().describe("In UTC."),
  hours: z.number(),
  topology: z.string(),
  engines: z.array(z.string()).describe("The engines that really answered."),
  visits: z.array(forecastVisitSchema),
  notices: z.array(z.string()),
});
export type Forecast = z.infer<typeof forecastSchema>;

export type ForecastOptions = Pick<RunOptions, "topology" | "signal">;

/** What a forecast needs of `Whither`. */
export interface Forecaster {
  scenes: Scenes;
  preview(query: QueryInput, options: ForecastOptions): Promise<Prediction>;
}

/** The user's usual times that fall in a span, in time order. One that today's visits have met is not repeated. */
function timesWithin({ view, query }: Scene, start: Moment, endMs: number): (Moment & { chance: number })[] {
  const trail = view.visitsBy(query.user);
  const today = localDay(start);
  // The days since anyone's last visit are not yet in the log, which is not to say that the user stayed in.
  const lastDay = Math.max(view.visits().at(-1)?.day ?? -Infinity, trail.at(-1)?.day ?? -Infinity);
  const endDay = Math.min(today, lastDay + 1);
  const stops = stopsRead(trail, endDay);
  const madeToday = stops.filter(({ day }) => day === today).map(({ hour }) => hour);
  const times = new Map<number, Moment & { chance: number }>();
  // The spare hour is for clocks that go forward on the way.
  for (let day = today; day <= localDay({ ...start, atMs: endMs + HOUR_MS }); day++) {
    for (const { hour, chance } of usualTimes(stops, endDay, day)) {
      if (day === today && claimVisit(madeToday, hour)) continue;
      const moment = placeTime({ wallMs: day * DAY_MS + Math.round(hour * HOUR_MS), offset: null }, query.user, view);
      if (moment.atMs >= start.atMs && moment.atMs < endMs) times.set(moment.atMs, { ...moment, chance });
    }
  }
  return [...times.values()].sort((first, second) => first.atMs - second.atMs);
}

/**
 * The likely visits of the next hours. The user's routine gives the times. At each one the prediction graph runs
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
  const { user, from, hours, minChance, recent: given } = parseInput(forecastInputSchema, input, "The forecast");
  const topology = topologyOf(options.topology);
  const query = await whither.scenes.resolve({ user, at: from, recent: given });
  const start = { atMs: query.cutoffMs, offsetMin: query.offsetMin };
  const times = timesWithin(whither.scenes.open(query), start, start.atMs + hours * HOUR_MS);
  const bar = Math.min(minChance, best(times, 1, ({ chance }) => chance)[0]?.chance ?? 1);

  const asOf = formatInstant(start.atMs);
  const recent = query.recent.map((visit) => inline(visit, visit));
  const visits: Forecast["visits"] = [];
  const engines = new Set<string>();
  const notices = new Set<string>();
  for (const { chance, ...moment } of times.filter(({ chance }) => chance >= bar)) {
    const asked = { user, at: formatMoment(moment), asOf, recent, top: 1 + ALTERNATIVES };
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
    const { atMs, offsetMin } = moment;
    visits.push({
      at: formatInstant(atMs),
      offsetMin,
      timeProbability: chance,
      place,
      alternatives,
      probability,
      confidence,
    });
    recent.push(inline({ ...place, place: place.id }, moment));
  }
  if (times.length === 0) notices.add("This user's recent days hold no visits at these hours to go by.");
  else if (bar < minChance) notices.add("No visit is likely in these hours; this is the least unlikely one.");
  return { user, from: asOf, hours, topology: topology.name, engines: [...engines], visits, notices: [...notices] };
}

/** ISO 8601 with the clock's own offset, which a bare instant would lose. */
function formatMoment({ atMs, offsetMin }: Moment): string {
  const clock = new Date(atMs + offsetMin * MINUTE_MS).toISOString().slice(0, -1);
  return `${clock}${offsetMin < 0 ? "-" : "+"}${formatHour(Math.abs(offsetMin) / 60)}`;
}

function inline({ place, lat, lon, category, name }: PlaceEntry, moment: Moment) {
  return { place, lat, lon, category, name, at: formatMoment(moment) };
}
