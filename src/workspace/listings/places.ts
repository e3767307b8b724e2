import { z } from "zod";
import { getOrCreate, Tally } from "../../collections/tally.ts";
import { predictedPlaceSchema } from "../../domain/prediction.ts";
import { detailsOf, type Place, UNCATEGORISED, type View } from "../../domain/view.ts";
import { idSchema } from "../../domain/visit.ts";
import { forEachInSlices } from "../../runtime/give-way.ts";
import type { Whither } from "../whither.ts";
import { type Filter, type Listing, listingOf } from "./listing.ts";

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

const currentListing = listingOf({
  *ids({ placeFirsts, places, rows }) {
    for (let at = 0; at < placeFirsts.length; at++) yield places.nameOf(rows.place(placeFirsts.at(at)));
  },
  idOf: ({ place }) => place,
  visitsOf(id, view) {
    const place = view.place(id);
    return place && view.visitsTo(place);
  },
  textOf(id, view) {
    const { name, category = "" } = view.place(id) ?? {};
    return `${id}\n${name ?? ""}\n${category}`;
  },
});

/** The ranked places' coordinates side by side, where scanning them is quick, and their categories. */
interface Columns {
  lats: number[];
  lons: number[];
  categories: Set<string>;
}
const columns = new WeakMap<Listing, Promise<Columns>>();

function columnsOf(listing: Listing, view: View): Promise<Columns> {
  return getOrCreate(columns, listing, async () => {
    const made: Columns = { lats: [], lons: [], categories: new Set() };
    await forEachInSlices(listing.ranked, (id) => {
      const { lat = NaN, lon = NaN, category = UNCATEGORISED } = view.place(id) ?? {};
      made.lats.push(lat);
      made.lons.push(lon);
      made.categories.add(category);
    });
    return made;
  });
}

async function withinBox(box: PlaceSearch, listing: Listing, view: View): Promise<Filter | undefined> {
  if ([box.south, box.north, box.west, box.east].every((side) => side === undefined)) return undefined;
  const { south = -90, north = 90, west = -180, east = 180 } = box;
  const { lats, lons } = await columnsOf(listing, view);
  const holds = (lat: number, lon: number) =>
    lat >= south && lat <= north && (west > east ? lon >= west || lon <= east : lon >= west && lon <= east);
  return {
    next(from, to) {
      let rank = from;
      while (rank < to && !holds(lats[rank]!, lons[rank]!)) rank++;
      return rank;
    },
    passes: (id) => holds(view.place(id)!.lat, view.place(id)!.lon),
  };
}

export function describePlace(view: View, place: Place): FoundPlace {
  return { id: place.id, ...detailsOf(place), visits: view.visitsTo(place).length };
}

/** A page of places, the most visited first. */
export async function findPlaces(
  whither: Whither,
  query: PlaceSearch,
): Promise<{ total: number; places: FoundPlace[] }> {
  const { listing, view } = await currentListing(whither);
  const { user } = query;
  const pinned = user === undefined ? undefined : Tally.of(view.visitsBy(user).last(Infinity), ({ place }) => place.id);
  const { total, ids } = await listing.find(view, { ...query, pinned, where: await withinBox(query, listing, view) });
  const places: FoundPlace[] = [];
  await forEachInSlices(ids, (id) => {
    const place = view.place(id);
    if (place) places.push({ ...describePlace(view, place), userVisits: pinned?.count(id) });
  });
  return { total, places };
}

/** Every category that a place has, sorted. */
export async function listCategories(whither: Whither): Promise<string[]> {
  const { listing, view } = await currentListing(whither);
  const later = [...listing.changed].flatMap((id) => view.place(id)?.category ?? []);
  const categories = new Set([...(await columnsOf(listing, view)).categories, ...later]);
  categories.delete(UNCATEGORISED);
  return [...categories].sort();
}
