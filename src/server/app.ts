import { OpenAPIHono } from "@hono/zod-openapi";
import { cors } from "hono/cors";
import { z } from "zod";
import { namesChatModel } from "../../graphs/outline.ts";
import type { App, Backing } from "./context.ts";
import type { Env } from "./env.ts";
import { answerFailure, Refusal, refusalOf } from "./errors.ts";
import { bearerOnly, inFlightLimit, ownSiteOnly, smallBodiesOnly } from "./guards.ts";
import { addPageRoutes, DEFAULT_TILES } from "./page.ts";
import { answer, FAILURES } from "./routes/common.ts";
import { addCorrectionRoutes } from "./routes/corrections.ts";
import { addLessonRoutes } from "./routes/lessons.ts";
import { addPlaceRoutes } from "./routes/places.ts";
import { addPredictionRoutes } from "./routes/predictions.ts";
import { addRunRoutes } from "./routes/runs.ts";
import { addTopologyRoutes } from "./routes/topologies.ts";
import { addUserRoutes } from "./routes/users.ts";
import { addVisitRoutes } from "./routes/visits.ts";
import type { PageSettings } from "./schemas.ts";
import type { ServerSettings } from "./settings.ts";

const ROUTES = [
  addPredictionRoutes,
  addRunRoutes,
  addVisitRoutes,
  addUserRoutes,
  addPlaceRoutes,
  addCorrectionRoutes,
  addLessonRoutes,
  addTopologyRoutes,
];

export interface PageOptions extends Pick<PageSettings, "example" | "caption" | "workspace"> {
  folder: string;
}

/** Every route, behind the guards. The order matters: what is added before the token check is open without one. */
export function createApp(backing: Backing, settings: ServerSettings, { folder, ...page }: PageOptions): App {
  const { whither, topologies, monitor } = backing;
  const { token, allowOrigin, tiles, tilesCredit } = settings;
  const app = new OpenAPIHono<Env>({
    defaultHook(result) {
      if (!result.success) throw refusalOf(result.error);
    },
  });
  app.onError(answerFailure);
  app.notFound((c) => answerFailure(new Refusal("not-found", "There is no such route.", "See /openapi.json."), c));

  app.use(monitor.watchRequest, (c, next) => {
    // Answers hold location history, which no cache on the way should keep.
    c.env.outgoing.setHeader("Cache-Control", "no-store").setHeader("X-Content-Type-Options", "nosniff");
    return next();
  });
  app.use(ownSiteOnly(settings));
  if (allowOrigin.length > 0) app.use(cors({ origin: allowOrigin }));

  addPageRoutes(app, folder, tiles ?? DEFAULT_TILES);
  app.openapi(
    {
      method: "get",
      path: "/healthz",
      operationId: "health",
      summary: "Check that the workspace answers",
      security: [],
      responses: { 200: answer(z.object({ status: z.literal("ok") }), "It does."), ...FAILURES },
    },
    async (c) => {
      await whither.store.revision();
      return c.json({ status: "ok" as const }, 200);
    },
  );
  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  let document: object | undefined;
  app.get("/openapi.json", (c) => {
    const info = { title: "Whither", version: "1", description: "Predicts where a person goes next, and says why." };
    document ??= app.getOpenAPI31Document({ openapi: "3.1.0", info, security: token ? [{ token: [] }] : [] });
    return c.json(document);
  });

  if (token) app.use(bearerOnly(token));
  app.get("/metrics", () => monitor.metrics());
  const usesModels = whither.services.models !== undefined || topologies.some(namesChatModel);
  app.get("/page.json", (c) =>
    c.json({ ...page, tiles, tilesCredit, defaultTiles: DEFAULT_TILES, usesModels } satisfies PageSettings),
  );

  app.use(inFlightLimit(settings.maxInFlight), smallBodiesOnly());
  for (const addRoutes of ROUTES) addRoutes(app, backing);
  return app;
}
