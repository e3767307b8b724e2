import { z } from "zod";
import { findAgent, type Topology } from "../../../graphs/topology.ts";
import { recalledLessonSchema } from "../../domain/decisions.ts";
import { formatInstant } from "../../domain/time.ts";
import { detailsOf, type Place, type View } from "../../domain/view.ts";
import { idSchema } from "../../domain/visit.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { type CountedPlace, countedPlaceSchema, type TopologyBody, topologySchema } from "../schemas.ts";
import { answer, FAILURES, idParams, pageOf, pageQuery, wholeHistory } from "./describe.ts";

const degrees = (most: number) => z.coerce.number().min(-most).max(most).optional();

const placesQuery = z.strictObject({
  search: z.string().default("").describe("Part of a name, a category or an id."),
  south: degrees(90),
  north: degrees(90),
  west: degrees(180),
  east: degrees(180),
  ...pageQuery(100, 10_000),
});

const lessonsQuery = z.strictObject({
  user: idSchema.optional().describe("Lessons from this user's visits. Without it, the shared lessons alone."),
  level: recalledLessonSchema.shape.level.optional(),
  ...pageQuery(100, 1000),
});
const lessonSchema = recalledLessonSchema.omit({ similarity: true }).extend({
  at: z.string().nullable().describe("The visit's time. Null without `user`, as it could tell whose it was."),
});

function matches({ search, south, north, west, east }: z.output<typeof placesQuery>): (place: Place) => boolean {
  const wanted = search.toLowerCase();
  const within = (value: number, least?: number, most?: number) =>
    (least === undefined || value >= least) && (most === undefined || value <= most);
  return ({ id, name, category, lat, lon }) =>
    within(lat, south, north) &&
    within(lon, west, east) &&
    (wanted === "" || [id, name, category].some((text) => text?.toLowerCase().includes(wanted)));
}

function placeOf(view: View, place: Place): CountedPlace {
  return { id: place.id, ...detailsOf(place), visits: view.visitsTo(place).length };
}

function outlineOf(topology: Topology): TopologyBody {
  const agents = topology.steps.map((step) => {
    const { name, description, writes } = findAgent(topology, step)!;
    return { name, description, writes };
  });
  const { name, description, parallel, loop } = topology;
  return { name, description, agents, parallel, loop };
}

/** Places, lessons and topologies. */
export function addCatalogueRoutes(app: App, { whither, topologies }: Backing): void {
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
      const found = view
        .places()
        .filter(matches(query))
        .map((place) => ({ place, visits: view.visitsTo(place).length }))
        .sort((first, second) => second.visits - first.visits);
      return c.json(
        { total: found.length, places: pageOf(found, query).map(({ place }) => placeOf(view, place)) },
        200,
      );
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
      path: "/v1/lessons",
      operationId: "listLessons",
      summary: "List what the reflector has learned, the latest first",
      request: { query: lessonsQuery },
      responses: { 200: answer(z.object({ total: z.int(), lessons: z.array(lessonSchema) }), "A page."), ...FAILURES },
    },
    async (c) => {
      const { user, level, ...page } = c.req.valid("query");
      const found = (await whither.scenes.current()).memory
        .all()
        .filter((lesson) => (user === undefined ? lesson.level === "activity" : lesson.user === user))
        .filter((lesson) => lesson.level === (level ?? lesson.level))
        .reverse();
      const lessons = pageOf(found, page).map(({ level, predicted, actual, surprise, text, atMs }) => {
        return { level, predicted, actual, surprise, text, at: user === undefined ? null : formatInstant(atMs) };
      });
      return c.json({ total: found.length, lessons }, 200);
    },
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/topologies",
      operationId: "listTopologies",
      summary: "List the topologies that a request can name, the default first",
      responses: { 200: answer(z.object({ topologies: z.array(topologySchema) }), "All of them."), ...FAILURES },
    },
    (c) => c.json({ topologies: topologies.map(outlineOf) }, 200),
  );
}
