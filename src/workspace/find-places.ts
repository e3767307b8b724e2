import { z } from "zod";
import { Tally } from "../collections/tally.ts";
import { predictedPlaceSchema } from "../domain/prediction.ts";
import { detailsOf, type Place, type View } from "../domain/view.ts";
import { idSchema } from "../domain/visit.ts";

const degrees = (most: number) => z.coerce.number().min(-most).max(most).optional();

export const placeSearchSchema = z.strictObject({
  search: z.string().trim().default("").describe("Part of a name, a category or an id."),
  user: idSchema.optional().describe("Puts this user's places first, and counts their visits as `userVisits`."),
  south: degrees(90),
  north: degrees(90),
  west: degrees(180).describe("Greater than `east` for a box across the antimeridian."),
  east: degrees(180),
});
type PlaceSearch = z.output<typeof placeSearchSchema> & { limit: number; offset: number };

export const foundPlaceSchema = predictedPlaceSchema.omit({ probability: true, reasons: true }).extend({
  visits: z.int(),
  userVisits: z.int().optional().describe("Those of the `user` asked about."),
});
export type FoundPlace = z.infer<typeof foundPlaceSchema>;

function matches({ search, south, north, west, east }: PlaceSearch): (place: Place) => boolean {
  const wanted = search.toLowerCase();
  const within = (value: number, least?: number, most?: number) =>
    (least === undefined || value >= least) && (most === undefined || value <= most);
  const wraps = west !== undefined && east !== undefined && west > east;
  return ({ id, name, category, lat, lon }) =>
    within(lat, south, north) &&
    (wraps ? lon >= west || lon <= east : within(lon, west, east)) &&
    (wanted === "" || [id, name, category].some((text) => text?.toLowerCase().includes(wanted)));
}

export function describePlace(view: View, place: Place): FoundPlace {
  return { id: place.id, ...detailsOf(place), visits: view.visitsTo(place).length };
}

/** A page of places, the most visited first. */
export function findPlaces(view: View, query: PlaceSearch): { total: number; places: FoundPlace[] } {
  const own = new Tally<string>();
  for (const { place } of query.user ? view.visitsBy(query.user).last(Infinity) : []) own.add(place.id);
  const found = view
    .places()
    .filter(matches(query))
    .map((place) => ({ place, visits: view.visitsTo(place).length, userVisits: own.count(place.id) }))
    .sort((first, second) => second.userVisits - first.userVisits || second.visits - first.visits);
  const places = found.slice(query.offset, query.offset + query.limit).map(({ place, userVisits }) => ({
    ...describePlace(view, place),
    ...(query.user && { userVisits }),
  }));
  return { total: found.length, places };
}
