import { z } from "zod";
import { recalledLessonSchema } from "../../domain/decisions.ts";
import { formatInstant, timeSchema } from "../../domain/time.ts";
import { idSchema } from "../../domain/visit.ts";
import type { App, Backing } from "../context.ts";
import { answer, FAILURES, pageOf, pageQuery } from "./common.ts";

const lessonsQuery = z
  .strictObject({
    user: idSchema.optional().describe("Lessons from this user's visits. Without it, the shared lessons alone."),
    at: timeSchema.optional().describe("Only those from the user's visit at this time."),
    level: recalledLessonSchema.shape.level.optional(),
    ...pageQuery(100, 1000),
  })
  .refine(({ user, at }) => at === undefined || user !== undefined, { path: ["at"], error: 'it needs "user"' });

const WHOSE = "Null without `user`, as it could tell whose it was.";
const lessonSchema = recalledLessonSchema.omit({ similarity: true }).extend({
  id: z.string().nullable().describe(WHOSE),
  at: z.string().nullable().describe(`The visit's time. ${WHOSE}`),
});

export function addLessonRoutes(app: App, { whither }: Backing): void {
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
      const { user, at, level, ...page } = c.req.valid("query");
      const visitMs = user && at ? (await whither.scenes.resolve({ user, at })).atMs : null;
      const found = (await whither.scenes.current()).memory
        .all()
        .filter((lesson) => (user === undefined ? lesson.level === "activity" : lesson.user === user))
        .filter((lesson) => lesson.level === (level ?? lesson.level) && lesson.atMs === (visitMs ?? lesson.atMs))
        .reverse();
      const lessons = pageOf(found, page).map(({ id, level, predicted, actual, surprise, text, atMs }) => {
        const whose = user === undefined ? { id: null, at: null } : { id, at: formatInstant(atMs) };
        return { ...whose, level, predicted, actual, surprise, text };
      });
      return c.json({ total: found.length, lessons }, 200);
    },
  );
}
