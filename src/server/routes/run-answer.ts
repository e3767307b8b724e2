import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { TraceEvent } from "../../domain/trace.ts";
import type { RunOptions } from "../../workspace/runs.ts";
import type { Env } from "../env.ts";
import { describeFailure } from "../errors.ts";
import type { Monitor } from "../monitor.ts";
import { signalOf } from "./common.ts";

/** Answers with a run's result, or with every event of it if the client accepts an event stream. */
export async function answerRun(
  c: Context<Env>,
  monitor: Monitor,
  run: (options: RunOptions) => AsyncGenerator<TraceEvent>,
) {
  const streams = c.env.incoming.headers.accept?.includes("text/event-stream");
  const events = run({ signal: signalOf(c), onEvent: streams ? undefined : (event) => monitor.countEvent(event) });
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
