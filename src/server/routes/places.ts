import { z } from "zod";
import { describePlace, findPlaces, listCategories, placeSearchSchema } from "../../workspace/listings/places.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { countedPlaceSchema } from "../schemas.ts";
import { answer, FAILURES, idParams, pageQuery, searchTotal } from "./common.ts";

export function addPlaceRoutes(app: App, { whither }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/places",
      operationId: "listPlaces",
      summary: "List places, the most visited first",
      request: { query: placeSearchSchema.extend(pageQuery(100, 10_000)) },
      responses: {
        200: answer(z.object({ total: searchTotal, places: z.array(countedPlaceSchema) }), "A page."),
        ...FAILURES,
      },
    },
    async (c) => c.json(await findPlaces(whither, c.req.valid("query")), 200),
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
      const view = await whither.scenes.whole();
      const place = view.place(id);
      if (!place) throw new Refusal("not-found", `There is no place "${id}".`, "GET /v1/places lists them.", ["id"]);
      return c.json(describePlace(view, place), 200);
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
    async (c) => c.json({ categories: await listCategories(whither) }, 200),
  );
}
