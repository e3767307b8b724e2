import { randomUUID } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import {
  AggregatorRegistry,
  Counter,
  collectDefaultMetrics,
  exponentialBuckets,
  Gauge,
  Histogram,
  Registry,
} from "prom-client";
import { WhitherError } from "../domain/errors.ts";
import type { TraceEvent } from "../domain/trace.ts";
import type { Env } from "./env.ts";

/** One line of the log. It never holds a user, a place, a time asked about, a path or a body. */
export type LogEntry = { level: "info" | "error"; event: string } & Record<string, unknown>;
export type Log = (entry: LogEntry) => void;

export type Metrics = Awaited<ReturnType<Registry["getMetricsAsJSON"]>>;
type ShareMetrics = (own: () => Promise<Metrics>) => () => Promise<Metrics[]>;
const alone: ShareMetrics = (own) => async () => [await own()];

/** By convention, the status of a request whose client left before the answer was complete. */
const CLIENT_LEFT = 499;

/** A failure's code, or for a fault of ours where it arose. The message is left out, as it may quote a visit. */
export function failureFields(error: unknown): { code: string; fault?: string; stack?: string[] } {
  if (error instanceof WhitherError) return { code: error.code };
  if (!(error instanceof Error)) return { code: "internal", fault: typeof error };
  const lines = (error.stack ?? "").replace(error.message, "").split("\n");
  const stack = lines.filter((line) => line.startsWith("    at ")).map((line) => line.trim());
  return { code: "internal", fault: error.name, stack };
}

/** The route's pattern. The path itself can hold a user's or a place's id. */
function routeOf(c: Context): string {
  return matchedRoutes(c).findLast(({ method }) => method !== "ALL")?.path ?? "unmatched";
}

/** The process's own metrics. Their collectors cannot be stopped, so every server in a process shares one set. */
let processMetrics: Registry | undefined;

/** Structured logs and Prometheus metrics. */
export class Monitor {
  readonly #log: Log;
  readonly #gatherMetrics: () => Promise<Metrics[]>;
  readonly #registry = new Registry();
  readonly #requests = new Histogram({
    name: "whither_request_seconds",
    help: "Time from a request's arrival to the end of its response.",
    labelNames: ["method", "route", "status"],
    buckets: exponentialBuckets(0.001, 2, 17),
    registers: [this.#registry],
  });
  readonly #inFlight = new Gauge({
    name: "whither_requests_in_flight",
    help: "Requests that have not been answered in full.",
    registers: [this.#registry],
  });
  readonly #agents = new Histogram({
    name: "whither_agent_seconds",
    help: "Time of each agent's turn, by the engine that answered and whether it was a fallback.",
    labelNames: ["agent", "engine", "fallback"],
    buckets: exponentialBuckets(0.00025, 4, 10),
    registers: [this.#registry],
  });
  readonly #visits = new Counter({
    name: "whither_visits_total",
    help: "Visits posted, by how the prediction for them had fared.",
    labelNames: ["outcome"],
    registers: [this.#registry],
  });

  constructor(log: Log, share = alone) {
    this.#log = log;
    this.#gatherMetrics = share(() => Registry.merge([this.#registry, processMetrics!]).getMetricsAsJSON());
    if (!processMetrics) {
      processMetrics = new Registry();
      collectDefaultMetrics({ register: processMetrics });
    }
  }

  readonly watchRequest: MiddlewareHandler<Env> = (c, next) => {
    const startMs = performance.now();
    const { outgoing } = c.env;
    const id = randomUUID();
    c.set("requestId", id);
    outgoing.setHeader("X-Request-Id", id);
    this.#inFlight.inc();
    outgoing.once("close", () => {
      const elapsedMs = performance.now() - startMs;
      const status = outgoing.writableEnded ? outgoing.statusCode : CLIENT_LEFT;
      const labels = { method: c.req.method, route: routeOf(c), status };
      this.#inFlight.dec();
      this.#requests.observe(labels, elapsedMs / 1000);
      const { code, error } = status === CLIENT_LEFT ? {} : (c.var.failure ?? {});
      const failure = code === "internal" ? failureFields(error) : { code };
      const level = code === "internal" || status >= 500 ? "error" : "info";
      this.#log({ level, event: "request", id, ...labels, elapsedMs: Number(elapsedMs.toFixed(1)), ...failure });
    });
    return next();
  };

  countEvent(event: TraceEvent): void {
    if (event.type !== "agent-end") return;
    const { agent, engine, fallback, elapsedMs } = event;
    this.#agents.observe({ agent, engine, fallback: String(fallback !== null) }, elapsedMs / 1000);
  }

  countVisit({ recorded, rank }: { recorded: boolean; rank: number | null }): void {
    this.#visits.inc({ outcome: !recorded ? "duplicate" : rank === 1 ? "hit" : "miss" });
  }

  async metrics(): Promise<Response> {
    const text = await AggregatorRegistry.aggregate(await this.#gatherMetrics()).metrics();
    return new Response(text, { headers: { "Content-Type": this.#registry.contentType } });
  }
}
