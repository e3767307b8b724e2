import { z } from "zod";
import { intentionEditSchema } from "../../workspace/intention-edit.ts";
import type { App, Backing } from "../context.ts";
import { Refusal } from "../errors.ts";
import { answer, FAILURES, idParams, json } from "./common.ts";
import { answerRun, pauseAfter, predictionBody, RUN_RESPONSES } from "./run-answer.ts";

const resumeBody = z.strictObject({
  intention: intentionEditSchema.optional().describe("Replaces the intention; the agents after it run again."),
  answer: z.unknown().optional().describe("The answer to the first of the paused run's `interrupts`."),
  pauseAfter,
});
const checkpointBody = z.object({
  id: z.string(),
  next: z.array(z.string()).describe("The steps that run next; none once the prediction is made."),
  state: z.record(z.string(), z.unknown()).describe("The question and the decisions so far."),
});

const transcriptEntry = z.object({
  id: z.string(),
  agent: z.string(),
  skipped: z.string().optional().describe("Why the step did not run."),
  inputs: z.unknown().optional().describe("The slots that it read."),
  exchanges: z.array(z.unknown()).describe("Its prompts, replies and tool calls, in order."),
  decision: z.unknown().optional().describe("The slots that it wrote."),
  elapsedMs: z.number().optional(),
});

/** The routes of a stored run. */
export function addRunRoutes(app: App, { whither: { runs }, topologies, monitor }: Backing): void {
  async function topologyOfRun(id: string) {
    const { topology: name } = await runs.record(id);
    const found = topologies.find((other) => other.name === name);
    if (found) return found;
    const remedy = "Start the server with that --topology.";
    throw new Refusal("not-found", `The run used the topology "${name}", which is not served here.`, remedy);
  }

  app.openapi(
    {
      method: "get",
      path: "/v1/predictions/{id}/transcript",
      operationId: "getTranscript",
      summary: "Read what each step of a run saw, asked and decided",
      request: { params: idParams },
      responses: {
        200: answer(
          z.object({ transcript: z.array(transcriptEntry) }),
          "Each also has the fields of a prediction's step.",
        ),
        ...FAILURES,
      },
    },
    async (c) => c.json({ transcript: await runs.transcript(c.req.valid("param").id) }, 200),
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
}
