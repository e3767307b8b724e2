import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Topology } from "../../graphs/topology.ts";
import type { Whither } from "../workspace/whither.ts";
import type { Env } from "./env.ts";
import type { Monitor } from "./monitor.ts";

export type App = OpenAPIHono<Env>;

/** What the routes work with. */
export interface Backing {
  whither: Whither;
  /** The only topologies that a request can name. The first is the default. */
  topologies: readonly Topology[];
  monitor: Monitor;
}
