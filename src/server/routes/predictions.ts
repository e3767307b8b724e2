import { z } from "zod";
import { type Prediction, predictionSchema } from "../../domain/prediction.ts";
import { checkedQuerySchema } from "../../domain/query.ts";
import { forecast } from "../../forecast/forecast.ts";
import { forecastInputSchema, forecastSchema } from "../../forecast/schemas.ts";
import { giveWay } from "../../runtime/give-way.ts";
import { intentionEditSchema } from "../../workspace/intention-edit.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { MAX_BATCH } from "../settings.ts";
import { answer, FAILURES, idParams, json, signalOf, topologyField } from "./common.ts";
import { answerRun } from "./run-answer.ts";

const predictionBody = predictionSchema.meta({ id: "Prediction" });
const pausedBody = z.object({ type: z.literal("paused"), id: z.string(), next: z.array(z.string()) });
const pauseAfter = z.string().optional().describe("The agent after which to pause, to be resumed later.");
const resumeBody = z.strictObject({
  intention: intentionEditSchema.optional().describe("Replaces the intention; the agents after it run again."),
  pauseAfter,
});
const checkpointBody = z.object({
  id: z.string(),
  next: z.array(z.string()).describe("The agents that run next; none once the prediction is made."),
  state: z.record(z.string(), z.unknown()).describe("The question and the decisions so far."),
});

const RUN_RESPONSES = {
  200: {
    description: "The prediction. With `Accept: text/event-stream`, each trace event as it happens, named by its type.",
    content: { "application/json": { schema: predictionBody }, "text/event-stream": { schema: z.string() } },
  },
  202: answer(pausedBody, "The run paused where it was asked to."),
  ...FAILURES,
};

export function addPredictionRoutes(app: App, { whither, topologies, monitor }: Backing): void {
  const { runs } = whither;
  const topology = topologyField(topologies);

  async function topologyOfRun(id: string) {
    const { topology: name } = await runs.record(id);
    const found = topologies.find((other) => other.name === name);
    if (found) return found;
    const remedy = "Start the server with that --topology.";
    throw new Refusal("not-found", `The run used the topology "${name}", which is not served here.`, remedy);
  }

  app.openapi(
    {
      method: "post",
      path: "/v1/predictions",
      operationId: "predict",
      summary: "Predict a user's next visit",
      request: { body: json(checkedQuerySchema.extend({ topology, pauseAfter }), "The question.") },
      responses: RUN_RESPONSES,
    },
    (c) => {
      const { topology, pauseAfter, ...query } = c.req.valid("json");
      return answerRun(c, monitor, (listening) => runs.start(query, { topology, pauseAfter, ...listening }));
    },
  );

  app.openapi(
    {
      method: "post",
      path: "/v1/predictions/batch",
      operationId: "predictBatch",
      summary: "Answer many questions, keeping no checkpoints",
      request: {
        body: json(z.strictObject({ queries: z.array(checkedQuerySchema).max(MAX_BATCH), topology }), "The questions."),
      },
      responses: { 200: answer(z.object({ predictions: z.array(predictionBody) }), "In input order."), ...FAILURES },
    },
    async (c) => {
      const { queries, topology } = c.req.valid("json");
      const options = { topology, signal: signalOf(c) };
      const predictions: Prediction[] = [];
      for await (const prediction of whither.predictBatch(queries, options)) {
        predictions.push(prediction);
        await giveWay();
      }
      return c.json({ predictions }, 200);
    },
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/predictions/{id}",
      operationId: "getPrediction",
      summary: "Read a stored prediction",
      request: { params: idParams },
      responses: { 200: answer(predictionBody, "The prediction."), ...FAILURES },
    },
    async (c) => c.json(await runs.prediction(c.req.valid("param").id), 200),
  );

  app.openapi(
    {
      method: "get",
      path: "/v1/predictions/{id}/checkpoints",
      operationId: "listCheckpoints",
      summary: "List a run's checkpoints",
      request: { params: idParams },
      responses: { 200: answer(z.object({ checkpoints: z.array(checkpointBody) }), "Oldest first."), ...FAILURES },
    },
    async (c) => {
      const { id } = c.req.valid("param");
      return c.json({ checkpoints: await runs.checkpoints(id, { topology: await topologyOfRun(id) }) }, 200);
    },
  );

  app.openapi(
    {
      method: "post",
      path: "/v1/predictions/{id}/resume",
      operationId: "resume",
      summary: "Go on with a paused or interrupted run",
      request: { params: idParams, body: { ...json(resumeBody, "What to change."), required: false } },
      responses: RUN_RESPONSES,
    },
    async (c) => {
      const { id } = c.req.valid("param");
      const options = { ...c.req.valid("json"), topology: await topologyOfRun(id) };
      return answerRun(c, monitor, (listening) => runs.resume(id, { ...options, ...listening }));
    },
  );

  const checkpoint = z.string().optional().describe("Where to start; just after the intention if empty.");
  app.openapi(
    {
      method: "post",
      path: "/v1/predictions/{id}/fork",
      operationId: "fork",
      summary: "Run again from a checkpoint, as a new run",
      request: {
        params: idParams,
        body: { ...json(resumeBody.extend({ checkpoint }), "What to change."), required: false },
      },
      responses: RUN_RESPONSES,
    },
    async (c) => {
      const { id } = c.req.valid("param");
      const options = { ...c.req.valid("json"), topology: await topologyOfRun(id) };
      return answerRun(c, monitor, (listening) => runs.fork(id, { ...options, ...listening }));
    },
  );

  app.openapi(
    {
      method: "post",
      path: "/v1/forecasts",
      operationId: "forecast",
      summary: "Forecast a user's visits over the next hours",
      request: { body: json(forecastInputSchema.extend({ topology }), "The user and the span.") },
      responses: { 200: answer(forecastSchema.meta({ id: "Forecast" }), "In time order."), ...FAILURES },
    },
    async (c) => {
      const { topology, ...input } = c.req.valid("json");
      return c.json(await forecast(whither, input, { topology, signal: signalOf(c) }), 200);
    },
  );
}
