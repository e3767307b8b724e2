import { z } from "zod";
import { predictedPlaceSchema } from "../domain/prediction.ts";
import { MAX_RECENT, queryInputSchema } from "../domain/query.ts";
import { visitTimeSchema } from "../domain/time.ts";
import { idSchema, noteSchema } from "../domain/visit.ts";

export const MAX_FORECAST_HOURS = 168;
export const MAX_EVENTS = 200;
/** Leaves room for the forecast's own visits, which join the inline ones. */
const MAX_GIVEN = MAX_RECENT - 100;

const eventSchema = z.strictObject({
  at: visitTimeSchema.describe("Its start, in ISO 8601; local time without an offset."),
  until: visitTimeSchema.nullish().describe("Its end."),
  note: noteSchema.describe("What it is and where, in the user's words."),
});
export type CalendarEvent = z.output<typeof eventSchema>;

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
  events: z.array(eventSchema).max(MAX_EVENTS).default([]).describe("Appointments. Each becomes a stop with its note."),
});
export type ForecastInput = z.input<typeof forecastInputSchema>;

const forecastVisitSchema = z.object({
  at: z.string().describe("The arrival, in UTC."),
  until: z.string().nullable().describe("The departure, in UTC; null where no earlier stay there has a known end."),
  offsetMin: z.number().describe("The user's clock on arrival, in minutes east of UTC."),
  note: z.string().nullable().describe("That of the event at this time."),
  timeProbability: z.number().describe("The chance of a visit within an hour of this time. An event is taken as sure."),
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
