import { setMaxListeners } from "node:events";
import type { Context } from "hono";
import { z } from "zod";
import type { Topology } from "../../../graphs/topology.ts";
import { idSchema } from "../../domain/visit.ts";
import { COUNTED } from "../../workspace/listings/listing.ts";
import type { Env } from "../env.ts";
import { errorSchema } from "../schemas.ts";

/** A JSON body or response, for OpenAPI and the validator. */
export function json<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { description, required: true, content: { "application/json": { schema } } };
}

export function answer<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { description, content: { "application/json": { schema } } };
}

export const FAILURES = {
  "4XX": answer(errorSchema, "Refused: the message gives the cause and the remedy."),
  "5XX": answer(
    errorSchema,
    "The workspace or the model server is unavailable (503), refused (502), or a fault (500).",
  ),
};

export const idParams = z.object({ id: idSchema });

export function pageQuery(usual: number, most: number) {
  return {
    limit: z.coerce.number().int().min(1).max(most).default(usual),
    offset: z.coerce.number().int().min(0).default(0),
  };
}

export const searchTotal = z
  .int()
  .describe(
    `Among over ${COUNTED.ids}, a search with over ${COUNTED.matches} matches may stop counting, past the page asked for.`,
  );

/** A request names one of the server's topologies. It can never name a file. */
export function topologyName(topologies: readonly Topology[]) {
  return z.enum(topologies.map(({ name }) => name)).nullish();
}

export function topologyField(topologies: readonly Topology[]) {
  return topologyName(topologies)
    .describe(`Which agents run; ${topologies[0]!.name} if empty.`)
    .transform((name) => topologies.find((topology) => topology.name === name) ?? topologies[0]!);
}

/** Aborts when the client leaves before its answer is complete, which cancels the run's model calls. */
export function signalOf(c: Context<Env>): AbortSignal {
  const { signal } = c.req.raw;
  // LangGraph leaves a listener behind for each graph that it runs. They go when the request does.
  setMaxListeners(0, signal);
  return signal;
}
