import { z } from "zod";
import { formatInstant, readTime, timeSchema } from "../../domain/time.ts";
import { detailsOf, type Stop, type View } from "../../domain/view.ts";
import { placeTime } from "../../history/clocks.ts";
import { listingOf } from "../../workspace/listings/listing.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { type UserBody, userSchema, type VisitBody, visitSchema } from "../schemas.ts";
import { answer, FAILURES, idParams, pageQuery, searchTotal } from "./common.ts";

const currentListing = listingOf({
  *ids({ userFirsts, users, rows }) {
    for (let at = 0; at < userFirsts.length; at++) yield users.nameOf(rows.user(userFirsts.at(at)));
  },
  idOf: ({ user }) => user,
  visitsOf: (id, view) => view.visitsBy(id),
  textOf: (id) => id,
});

function userOf(view: View, id: string): UserBody {
  const trail = view.visitsBy(id);
  const [first, last] = [trail.at(0), trail.at(-1)];
  if (!first || !last) throw new Refusal("not-found", `There is no user "${id}".`, "GET /v1/users lists them.", ["id"]);
  return { id, visits: trail.length, firstAt: formatInstant(first.atMs), lastAt: formatInstant(last.atMs) };
}

function visitOf(view: View, stop: Stop): VisitBody {
  const { atMs, offsetMin, place } = stop;
  const untilMs = view.endOf(stop);
  return {
    at: formatInstant(atMs),
    until: untilMs === null ? null : formatInstant(untilMs),
    offsetMin,
    place: { id: place.id, ...detailsOf(place) },
  };
}

export function addUserRoutes(app: App, { whither }: Backing): void {
  app.openapi(
    {
      method: "get",
      path: "/v1/users",
      operationId: "listUsers",
      summary: "List users, those with the most visits first",
      request: {
        query: z.strictObject({ search: z.string().default("").describe("Part of an id."), ...pageQuery(100, 1000) }),
      },
      responses: { 200: answer(z.object({ total: searchTotal, users: z.array(userSchema) }), "A page."), ...FAILURES },
    },
    async (c) => {
      const { listing, view } = await currentListing(whither);
      const { total, ids } = await listing.find(view, c.req.valid("query"));
      return c.json({ total, users: ids.map((id) => userOf(view, id)) }, 200);
    },
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/users/{id}",
      operationId: "getUser",
      summary: "Read how far a user's history reaches",
      request: { params: idParams },
      responses: { 200: answer(userSchema, "The user."), ...FAILURES },
    },
    async (c) => c.json(userOf(await whither.scenes.whole(), c.req.valid("param").id), 200),
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/users/{id}/visits",
      operationId: "listVisits",
      summary: "List a user's visits, in time order",
      description: "Pages count back from the latest visit, or forward if `from` or `after` is given.",
      request: {
        params: idParams,
        query: z.strictObject({
          from: timeSchema.optional().describe("Only visits at or after this time; local without an offset."),
          after: timeSchema.optional().describe("Only visits after this time."),
          before: timeSchema.optional().describe("Only visits before this time."),
          ...pageQuery(100, 5000),
        }),
      },
      responses: { 200: answer(z.object({ total: z.int(), visits: z.array(visitSchema) }), "A page."), ...FAILURES },
    },
    async (c) => {
      const { from, after, before, limit, offset } = c.req.valid("query");
      const view = await whither.scenes.whole();
      const { id: user } = userOf(view, c.req.valid("param").id);
      const trail = view.visitsBy(user);
      const countBefore = (at: string, laterMs = 0) =>
        view.before(placeTime(readTime(at)!, user, view).atMs + laterMs).visitsBy(user).length;
      const start = Math.max(from ? countBefore(from) : 0, after ? countBefore(after, 1) : 0);
      const end = before ? countBefore(before) : trail.length;
      const total = Math.max(0, end - start);
      const length = Math.max(0, Math.min(limit, total - offset));
      const first = from || after ? start + offset : end - offset - length;
      return c.json({ total, visits: Array.from({ length }, (_, at) => visitOf(view, trail.at(first + at)!)) }, 200);
    },
  );
}
