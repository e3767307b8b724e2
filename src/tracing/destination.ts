import { z } from "zod";
import { getOrCreate } from "../collections/tally.ts";
import { messageOf, parseInput } from "../domain/errors.ts";
import type { Destination } from "./tracer.ts";

/** Where traces are sent. `off` overrides WHITHER_TRACING. */
export const tracingSchema = z.enum(["langsmith", "otlp", "off"]);
export type Tracing = z.output<typeof tracingSchema>;

/** The variables by which LangChain traces to LangSmith of its own accord. None of them is a request to us. */
export const TRACING_SWITCHES = [
  "LANGSMITH_TRACING",
  "LANGSMITH_TRACING_V2",
  "LANGCHAIN_TRACING",
  "LANGCHAIN_TRACING_V2",
];

const LOADERS = { langsmith: () => import("./langsmith.ts"), otlp: () => import("./otlp.ts") };
const opened = new Map<Tracing, Promise<Destination>>();

/** The destination that was asked for, by the option or else by WHITHER_TRACING. */
export function destinationOf(option: Tracing | undefined): Promise<Destination> | undefined {
  const asked = option ?? (process.env.WHITHER_TRACING || "off");
  if (asked === "off") return undefined;
  const name = parseInput(
    tracingSchema,
    asked,
    option ? "The tracing option" : "WHITHER_TRACING",
  ) as keyof typeof LOADERS;
  // Spans wait in a batch whose timer does not keep the process alive.
  if (opened.size === 0) process.once("beforeExit", flushTraces);
  return getOrCreate(opened, name, async () => (await LOADERS[name]()).open());
}

/** Sends the traces that are still waiting. The next traced run reads the environment afresh. */
export async function flushTraces(): Promise<void> {
  const destinations = [...opened.values()];
  opened.clear();
  process.off("beforeExit", flushTraces);
  const warn = (error: unknown) => process.emitWarning(`Traces could not be sent: ${messageOf(error)}`);
  // One that could not be opened has failed its runs already.
  await Promise.allSettled(destinations.map(async (destination) => (await destination).flush().catch(warn)));
}
