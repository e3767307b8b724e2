import { z } from "zod";
import {
  correctedPlaceSchema,
  importRecordSchema,
  mergedSchema,
  placeCorrectionSchema,
  removedSchema,
  undoneSchema,
  visitKeySchema,
} from "../../domain/corrections.ts";
import { idSchema } from "../../domain/visit.ts";
import type { App, Backing } from "../context.ts";
import { answer, FAILURES, idParams, json } from "./common.ts";

/** The routes that take a mistake back. */
export function addCorrectionRoutes(app: App, { whither }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/imports",
      operationId: "listImports",
      summary: "List the imports that can be undone",
      responses: { 200: answer(z.object({ imports: z.array(importRecordSchema) }), "Oldest first."), ...FAILURES },
    },
    async (c) => c.json({ imports: await whither.imports.list() }, 200),
  );

  app.openapi(
    {
      method: "delete",
      path: "/v1/imports/{id}",
      operationId: "undoImport",
      summary: "Undo an import, and restore what it replaced",
      request: { params: idParams },
      responses: { 200: answer(undoneSchema, "What changed."), ...FAILURES },
    },
    async (c) => c.json(await whither.imports.undo(c.req.valid("param").id), 200),
  );

  app.openapi(
    {
      method: "delete",
      path: "/v1/users/{id}/visits",
      operationId: "removeVisit",
      summary: "Remove one visit, with its lessons and any place that only it made",
      request: { params: idParams, query: visitKeySchema.omit({ user: true }) },
      responses: { 200: answer(removedSchema, "What was removed."), ...FAILURES },
    },
    async (c) => c.json(await whither.visits.remove({ ...c.req.valid("query"), user: c.req.valid("param").id }), 200),
  );

  app.openapi(
    {
      method: "patch",
      path: "/v1/places/{id}",
      operationId: "setPlace",
      summary: "Correct a place, for all its visits and for later imports",
      request: { params: idParams, body: json(placeCorrectionSchema, "The fields to change.") },
      responses: { 200: answer(correctedPlaceSchema, "The place as it now is."), ...FAILURES },
    },
    async (c) => c.json(await whither.places.set(c.req.valid("param").id, c.req.valid("json")), 200),
  );

  app.openapi(
    {
      method: "post",
      path: "/v1/places/{id}/merge",
      operationId: "mergePlace",
      summary: "Make a place part of another",
      request: { params: idParams, body: json(z.strictObject({ into: idSchema }), "The place that stays.") },
      responses: { 200: answer(mergedSchema, "What was moved."), ...FAILURES },
    },
    async (c) => c.json(await whither.places.merge(c.req.valid("param").id, c.req.valid("json").into), 200),
  );
}
