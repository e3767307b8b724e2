import { z } from "zod";
import { formatInstant, timeSchema } from "../../domain/time.ts";
import { noteSchema } from "../../domain/visit.ts";
import { lessonFilterSchema, listedLessonSchema } from "../../workspace/memory.ts";
import type { App, Backing } from "../context.ts";
import { answer, FAILURES, idParams, pageQuery } from "./common.ts";

const MAX_LISTED = 1000;

const lessonsQuery = lessonFilterSchema
  .extend({
    search: noteSchema
      .optional()
      .describe(`Words to look for. The best ${MAX_LISTED} matches then come first to last.`),
    at: timeSchema.optional().describe("Only those from the user's visit at this time."),
    ...pageQuery(100, MAX_LISTED),
  })
  .refine(({ user, at }) => at === undefined || user !== undefined, { path: ["at"], error: 'it needs "user"' });

export function addLessonRoutes(app: App, { whither }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/lessons",
      operationId: "listLessons",
      summary: "List what the reflector has learned, the latest first, or search it",
      request: { query: lessonsQuery },
      responses: {
        200: answer(z.object({ total: z.int(), lessons: z.array(listedLessonSchema) }), "A page."),
        ...FAILURES,
      },
    },
    async (c) => {
      const { user, level, search, at, limit, offset } = c.req.valid("query");
      const { memory, scenes } = whither;
      const all = await (search
        ? memory.search(search, { user, level, count: MAX_LISTED })
        : memory.list({ user, level }));
      const visitAt = user && at && formatInstant((await scenes.resolve({ user, at })).atMs!);
      const found = visitAt ? all.filter((lesson) => lesson.at === visitAt) : all;
      return c.json({ total: found.length, lessons: found.slice(offset, offset + limit) }, 200);
    },
  );

  app.openapi(
    {
      method: "delete",
      path: "/v1/lessons/{id}",
      operationId: "removeLesson",
      summary: "Remove a lesson; with `user`, only one from that user's visits",
      request: { params: idParams, query: lessonFilterSchema.pick({ user: true }) },
      responses: { 200: answer(z.object({ id: z.string() }), "It is gone."), ...FAILURES },
    },
    async (c) => c.json(await whither.memory.remove(c.req.valid("param").id, c.req.valid("query")), 200),
  );
}
