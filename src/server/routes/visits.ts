import { z } from "zod";
import { type Judged, observationSchema } from "../../../graphs/feedback-graph.ts";
import { topologyOf } from "../../../graphs/topologies/index.ts";
import type { Topology } from "../../../graphs/topology.ts";
import { formatInstant } from "../../domain/time.ts";
import { type VisitInput, visitInputSchema } from "../../domain/visit.ts";
import { resolveVisit } from "../../history/resolve.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { answer, FAILURES, idParams, json, signalOf, topologyName } from "./common.ts";

const visitBody = visitInputSchema.extend({
  prediction: z
    .string()
    .optional()
    .describe("The id of the prediction to judge. If empty, the latest for this user and time, or a new one."),
});

const forgottenBody = z.object({
  user: z.string(),
  visits: z.int(),
  places: z.int().describe("Those that nobody else visited."),
  lessons: z.int(),
  predictions: z.int().describe("Each with its checkpoints."),
  replies: z.int(),
  fitted: z.array(z.string()).describe("The kinds of fitted model that must be trained again."),
  studioThreads: z.boolean().describe("Whether the threads of `whither studio` were removed."),
  finishedEarlier: z.boolean().describe("Whether this completed a removal that had been cut short."),
  beyondReach: z.array(z.string()).describe("Where the user's data may still be."),
});

/** The routes that change what the workspace knows. */
export function addVisitRoutes(app: App, { whither, topologies, monitor }: Backing): void {
  // Unless the server was given a default of its own, lessons are written as the judged prediction's topology says.
  const usual = topologies[0] === topologyOf() ? undefined : topologies[0];

  const topology = topologyName(topologies).describe("With no `prediction`, judge a new one by this topology.");

  async function questionOf(visit: VisitInput) {
    return { user: visit.user, at: formatInstant(resolveVisit(visit, await whither.scenes.whole()).atMs) };
  }

  async function judgedAfresh(topology: Topology, visit: VisitInput, signal: AbortSignal): Promise<Judged> {
    const query = await questionOf(visit);
    return { query, prediction: await whither.preview(query, { topology, signal }) };
  }

  async function judgedBy(id: string, visit: VisitInput): Promise<Judged> {
    const prediction = await whither.runs.prediction(id);
    const { at } = await questionOf(visit);
    if (prediction.user === visit.user && prediction.at === at && !prediction.onlyNew) {
      return { query: { user: visit.user, at }, prediction };
    }
    const cause = `The "prediction" did not say where this user would go at this time.`;
    throw new Refusal("invalid-input", cause, "Name one that did, or leave the field out.", ["prediction"]);
  }

  app.openapi(
    {
      method: "post",
      path: "/v1/visits",
      operationId: "observe",
      summary: "Record a visit, and learn from the prediction if it missed",
      description: "The visit is on disk before the answer is sent. Sending it again changes nothing.",
      request: { body: json(visitBody.extend({ topology }), "The visit.") },
      responses: {
        200: answer(observationSchema, "The workspace already held this visit."),
        201: answer(observationSchema, "Recorded."),
        ...FAILURES,
      },
    },
    async (c) => {
      const { prediction, topology: asked, ...visit } = c.req.valid("json");
      const signal = signalOf(c);
      const named = (wanted?: string | null) => topologies.find(({ name }) => name === wanted);
      const judged =
        prediction !== undefined
          ? await judgedBy(prediction, visit)
          : asked
            ? await judgedAfresh(named(asked)!, visit, signal)
            : undefined;
      const topology = named(judged?.prediction.topology) ?? usual;
      const observation = await whither.observe(visit, { judged, topology, signal });
      monitor.countVisit(observation);
      return c.json(observation, observation.recorded ? 201 : 200);
    },
  );

  app.openapi(
    {
      method: "delete",
      path: "/v1/users/{id}",
      operationId: "forget",
      summary: "Forget a user: their visits, lessons, predictions, checkpoints and cached replies",
      request: { params: idParams },
      responses: {
        200: answer(forgottenBody, "How much of each was removed; nothing for an unknown user."),
        ...FAILURES,
      },
    },
    async (c) => c.json(await whither.store.forget(c.req.valid("param").id), 200),
  );
}
