import { z } from "zod";
import type { Prediction } from "../../domain/prediction.ts";
import { checkedQuerySchema } from "../../domain/query.ts";
import { forecast } from "../../forecast/forecast.ts";
import { forecastInputSchema, forecastSchema } from "../../forecast/schemas.ts";
import { giveWay } from "../../runtime/give-way.ts";
import type { App, Backing } from "../context.ts";
import { MAX_BATCH } from "../settings.ts";
import { answer, FAILURES, json, signalOf, topologyField } from "./common.ts";
import { answerRun, pauseAfter, predictionBody, RUN_RESPONSES } from "./run-answer.ts";

export function addPredictionRoutes(app: App, { whither, topologies, monitor }: Backing): void {
  const { runs } = whither;
  const topology = topologyField(topologies);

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
