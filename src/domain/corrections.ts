import { z } from "zod";
import { visitTimeSchema } from "./time.ts";
import { bothCoordinates, idSchema, visitFields } from "./visit.ts";

export const importRecordSchema = z.object({
  id: z.string(),
  made: z.string().describe("When it was imported, in UTC."),
  files: z.array(z.string()),
  zone: z.string().nullable().describe("The time zone that was named."),
  imported: z.int(),
  duplicates: z.int(),
  replaced: z.int().describe("Stored visits that it removed, because it retold them."),
  extended: z.int().describe("Its visits that made a stored stay longer."),
});
export type ImportRecord = z.infer<typeof importRecordSchema>;

export const removedSchema = z.object({
  visits: z.int().describe("How many were removed."),
  places: z.int().describe("Those that no other visit made."),
  lessons: z.int().describe("Those learned from the removed visits."),
});
export type Removed = z.infer<typeof removedSchema>;

export const undoneSchema = removedSchema.extend({
  id: z.string(),
  restored: z.int().describe("Visits that the import had replaced or extended, and that are as they were."),
  kept: z.int().describe("Its visits that stay, because another import holds them too."),
  fitted: z.array(z.string()).describe("The kinds of fitted model that may have learned from the removed visits."),
});
export type Undone = z.infer<typeof undoneSchema>;

export const visitKeySchema = z.strictObject({
  user: idSchema.describe("Who made the visit."),
  at: visitTimeSchema.describe("When it began, in ISO 8601. Without an offset it is the local time."),
  place: idSchema.nullish().describe("Which visit, if the user has several at that time."),
});
export type VisitKey = z.input<typeof visitKeySchema>;

export const placeCorrectionSchema = z
  .strictObject({
    name: visitFields.shape.name.describe("What to call the place."),
    category: visitFields.shape.category.describe("What kind of place it is."),
    lat: visitFields.shape.lat.describe("Latitude."),
    lon: visitFields.shape.lon.describe("Longitude."),
  })
  .check(bothCoordinates)
  .refine((given) => Object.values(given).some((value) => value != null), "give a name, a category or coordinates");
export type PlaceCorrection = z.input<typeof placeCorrectionSchema>;

export const correctedPlaceSchema = z.object({
  place: z.string(),
  name: z.string().nullable(),
  category: z.string().nullable(),
  lat: z.number().nullable(),
  lon: z.number().nullable(),
});

export const mergedSchema = z.object({
  from: z.string(),
  into: z.string(),
  visits: z.int().describe("How many were moved."),
});
export type Merged = z.infer<typeof mergedSchema>;
