import { z } from "zod";
import { oneSpelling } from "./spelling.ts";
import { type Moment, visitTimeSchema } from "./time.ts";

/** What a row can say about a place. */
export interface PlaceDetails {
  lat: number | null;
  lon: number | null;
  category: string | null;
  name: string | null;
}

export const DETAILS = ["lat", "lon", "category", "name"] as const;
export type Detail = (typeof DETAILS)[number];

/** A row of a `--places` table. It is outside time, and only fills what a place's first visit lacks. */
export interface PlaceEntry extends PlaceDetails {
  place: string;
}

/** A validated visit. The same user, place and instant twice is a duplicate. */
export interface Visit extends PlaceEntry, Moment {
  user: string;
  /** The file's own trip id, where it has one. Only evaluation protocols read it. */
  trip: string | null;
  /** When they left, where that is known. It is never before `atMs`. */
  untilMs?: number | null;
  /** The details that an observed visit did not give, and took from the visits of others. */
  borrowed?: Detail[];
}

/** A workspace holds at most one visit with these. */
export type VisitId = Pick<Visit, "user" | "place" | "atMs">;

export const MAX_ID_LENGTH = 256;
export const MAX_TEXT_LENGTH = 256;
export const MAX_NOTE_LENGTH = 500;

const textSchema = (most: number) => z.string().overwrite(oneSpelling).min(1).max(most);

/**
 * Ids are the user's own strings. A whole number in JSON means its digits. The outer wrapper stops LangChain from
 * taking the conversion for the field's type, which would leave Studio with no form.
 */
export const idSchema = z
  .preprocess((value) => (Number.isSafeInteger(value) ? String(value) : value), textSchema(MAX_ID_LENGTH))
  .nonoptional();

/** What a person says of a visit in their own words. An empty one is no note. */
export const noteSchema = z.string().overwrite(oneSpelling).max(MAX_NOTE_LENGTH);

export const visitFields = z.strictObject({
  user: idSchema.describe("Who made the visit."),
  place: idSchema.describe("The place's id."),
  at: visitTimeSchema.describe("When, in ISO 8601. Without an offset it is the local time."),
  until: visitTimeSchema.nullish().describe("When they left, if that is known."),
  lat: z.number().min(-90).max(90).nullish().describe("Latitude, for a new place."),
  lon: z.number().min(-180).max(180).nullish().describe("Longitude, for a new place."),
  category: textSchema(MAX_TEXT_LENGTH).nullish().describe("What kind of place it is, for a new place."),
  name: textSchema(MAX_TEXT_LENGTH).nullish().describe("The place's name, for a new place."),
});

export const bothCoordinates = z.refine<Partial<Pick<PlaceDetails, "lat" | "lon">>>(
  ({ lat, lon }) => (lat == null) === (lon == null),
  {
    path: ["lon"],
    error: 'give both "lat" and "lon", or neither',
  },
);

/** A visit as people give it, to `observe` or over HTTP. */
export const visitInputSchema = visitFields
  .extend({ note: noteSchema.nullish().describe("What they said of it beforehand. It is not stored on the visit.") })
  .check(bothCoordinates);
/** The same inside a query, which names the user already. */
export const inlineVisitSchema = visitFields.partial({ user: true }).check(bothCoordinates);
export type VisitInput = z.output<typeof visitInputSchema>;
