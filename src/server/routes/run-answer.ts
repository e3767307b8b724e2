import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { predictionSchema } from "../../domain/prediction.ts";
import type { TraceEvent } from "../../domain/trace.ts";
import type { RunOptions } from "../../workspace/runs.ts";
import type { Env } from "../env.ts";
import { describeFailure } from "../errors.ts";
import type { Monitor } from "../monitor.ts";
import { MADE_BY } from "../settings.ts";
import { answer, FAILURES, signalOf } from "./common.ts";

export const predictionBody = predictionSchema.meta({ id: "Prediction" });
export const pauseAfter = z
  .string()
  .optional()
  .describe("The id of the step after which to pause, to be resumed later.");

const pausedBody = z.object({
  type: z.literal("paused"),
  id: z.string(),
  next: z.array(z.string()),
  interrupts: z
    .array(z.object({ id: z.string().optional(), value: z.unknown().optional() }))
    .describe("Agents' questions."),
});

export const RUN_RESPONSES = {
  200: {
    description: "The prediction. With `Accept: text/event-stream`, each trace event as it happens, named by its type.",
    content: { "application/json": { schema: predictionBody }, "text/event-stream": { schema: z.string() } },
  },
  202: answer(pausedBody, "The run paused where it was asked to, or an agent has a question."),
  ...FAILURES,
};

/** Answers with a run's result, or with every event of it if the client accepts an event stream. */
export async function answerRun(
  c: Context<Env>,
  monitor: Monitor,
  run: (options: RunOptions) => AsyncGenerator<TraceEvent>,
) {
  const streams = c.env.incoming.headers.accept?.includes("text/event-stream");
  const onEvent = streams ? undefined : (event: TraceEvent) => monitor.countEvent(event);
  // Only a stream tells the client the run's id before it ends.
  const events = run({ signal: signalOf(c), onEvent, deferred: !streams, madeBy: MADE_BY });
  // A run checks its input before its first event, so a bad request still gets a status of its own.
  let last: TraceEvent = (await events.next()).value;
  if (!streams) {
    for await (const event of events) last = event;
    return last.type === "prediction" ? c.json(last.prediction, 200) : c.json(last, 202);
  }
  c.header("X-Accel-Buffering", "no");
  return streamSSE(c, async (stream) => {
    const send = (event: { type: string }) => stream.writeSSE({ event: event.type, data: JSON.stringify(event) });
    try {
      await send(last);
      for await (const event of events) {
        monitor.countEvent(event);
        await send(event);
      }
    } catch (error) {
      await send({ type: "error", ...describeFailure(c, error).body });
    }
  });
}
