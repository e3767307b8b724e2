import { z } from "zod";
import { Tally } from "../../collections/tally.ts";
import { detailsOf, type Place, UNCATEGORISED, type View } from "../../domain/view.ts";
import { idSchema } from "../../domain/visit.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { type CountedPlace, countedPlaceSchema } from "../schemas.ts";
import { answer, FAILURES, idParams, pageOf, pageQuery, wholeHistory } from "./common.ts";

const degrees = (most: number) => z.coerce.number().min(-most).max(most).optional();

const placesQuery = z.strictObject({
  search: z.string().trim().default("").describe("Part of a name, a category or an id."),
  user: idSchema.optional().describe("Puts this user's places first, and counts their visits as `userVisits`."),
  south: degrees(90),
  north: degrees(90),
  west: degrees(180).describe("Greater than `east` for a box across the antimeridian."),
  east: degrees(180),
  ...pageQuery(100, 10_000),
});

function matches({ search, south, north, west, east }: z.output<typeof placesQuery>): (place: Place) => boolean {
  const wanted = search.toLowerCase();
  const within = (value: number, least?: number, most?: number) =>
    (least === undefined || value >= least) && (most === undefined || value <= most);
  const wraps = west !== undefined && east !== undefined && west > east;
  return ({ id, name, category, lat, lon }) =>
    within(lat, south, north) &&
    (wraps ? lon >= west || lon <= east : within(lon, west, east)) &&
    (wanted === "" || [id, name, category].some((text) => text?.toLowerCase().includes(wanted)));
}

function placeOf(view: View, place: Place): CountedPlace {
  return { id: place.id, ...detailsOf(place), visits: view.visitsTo(place).length };
}

export function addPlaceRoutes(app: App, { whither }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/places",
      operationId: "listPlaces",
      summary: "List places, the most visited first",
      request: { query: placesQuery },
      responses: {
        200: answer(z.object({ total: z.int(), places: z.array(countedPlaceSchema) }), "A page."),
        ...FAILURES,
      },
    },
    async (c) => {
      const query = c.req.valid("query");
      const view = await wholeHistory(whither);
      const own = new Tally<string>();
      for (const { place } of query.user ? view.visitsBy(query.user).last(Infinity) : []) own.add(place.id);
      const found = view
        .places()
        .filter(matches(query))
        .map((place) => ({ place, visits: view.visitsTo(place).length, userVisits: own.count(place.id) }))
        .sort((first, second) => second.userVisits - first.userVisits || second.visits - first.visits);
      const places = pageOf(found, query).map(({ place, userVisits }) => ({
        ...placeOf(view, place),
        ...(query.user && { userVisits }),
      }));
      return c.json({ total: found.length, places }, 200);
    },
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/places/{id}",
      operationId: "getPlace",
      summary: "Read a place",
      request: { params: idParams },
      responses: { 200: answer(countedPlaceSchema, "The place."), ...FAILURES },
    },
    async (c) => {
      const { id } = c.req.valid("param");
      const view = await wholeHistory(whither);
      const place = view.place(id);
      if (!place) throw new Refusal("not-found", `There is no place "${id}".`, "GET /v1/places lists them.", ["id"]);
      return c.json(placeOf(view, place), 200);
    },
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/categories",
      operationId: "listCategories",
      summary: "List the categories that places have",
      responses: { 200: answer(z.object({ categories: z.array(z.string()) }), "All of them, sorted."), ...FAILURES },
    },
    async (c) => {
      const categories = new Set((await wholeHistory(whither)).places().map(({ category }) => category));
      categories.delete(UNCATEGORISED);
      return c.json({ categories: [...categories].sort() }, 200);
    },
  );
}
