import { z } from "zod";
import { observationSchema } from "../../../graphs/feedback-graph.ts";
import type { Prediction } from "../../domain/prediction.ts";
import { formatInstant } from "../../domain/time.ts";
import { type Visit, visitInputSchema } from "../../domain/visit.ts";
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
  const topology = topologyName(topologies).describe("With no `prediction`, judge one by this topology.");

  async function namedPrediction(id: string, { user, atMs }: Visit): Promise<Prediction> {
    const prediction = await whither.runs.prediction(id);
    if (prediction.user === user && prediction.at === formatInstant(atMs) && !prediction.onlyNew) return prediction;
    const cause = `The "prediction" did not say where this user would go at this time.`;
    throw new Refusal("invalid-input", cause, "Name one that did, or leave the field out.", ["prediction"]);
  }

  /** A topology's own agents can learn only if it is given, so it is that of the prediction to be judged. */
  async function topologyFor({ user, atMs }: Visit, named: string | null | undefined) {
    const name = named ?? (await whither.store.latestPrediction(user, atMs))?.topology;
    return name === undefined ? topologies[0] : topologies.find((served) => served.name === name);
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
      const { prediction: id, topology: asked, ...input } = c.req.valid("json");
      const visit = resolveVisit(input, await whither.scenes.whole());
      const prediction = id === undefined ? undefined : await namedPrediction(id, visit);
      const observation = await whither.observe(input, {
        judged: prediction && { prediction },
        topology: await topologyFor(visit, prediction?.topology ?? asked),
        signal: signalOf(c),
      });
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
