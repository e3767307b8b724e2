import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { z } from "zod";
import { TOPOLOGIES } from "../../graphs/topologies/index.ts";
import { type TopologyChoice, topologyOf } from "../../graphs/topology.ts";
import { messageOf, parseInput, WhitherError } from "../domain/errors.ts";
import { destinationOf } from "../tracing/destination.ts";
import type { Whither } from "../workspace/whither.ts";
import { createApp, type PageOptions } from "./app.ts";
import { isLoopback } from "./guards.ts";
import { type Log, Monitor } from "./monitor.ts";
import { PAGE_FOLDER } from "./page.ts";
import type { Siblings } from "./replicas.ts";
import { type ServerSettings, serverSettingsSchema } from "./settings.ts";
import { tokenOf } from "./token.ts";
import { keepUp } from "./upkeep.ts";

/** How long a client may take to send its request. The answer may take longer. */
const REQUEST_TIMEOUT_MS = 30_000;
/** Longer than load balancers keep an idle connection, so that the server never closes one as they reuse it. */
const KEEP_ALIVE_MS = 65_000;
const GRACE_MS = 10_000;

export interface ServeOptions extends z.input<typeof serverSettingsSchema> {
  /** Without one the server makes its own. `false` lets every account on this machine in. */
  token?: string | false;
  /** Served beside the built-in topologies. The first becomes the default. */
  topologies?: readonly TopologyChoice[];
  page?: Partial<PageOptions>;
  log?: Log;
  nowMs?: () => number;
}

export interface RunningServer {
  url: string;
  /** Clients send it as a bearer token. */
  token: string | undefined;
  /** Opens the page, with the token. */
  link: string;
  /** Stops listening, lets requests in flight finish for up to `graceMs`, and cancels the rest. */
  close(graceMs?: number): Promise<void>;
}

/** Validates a server's settings, so that a command can refuse them before it opens a workspace. */
export function checkSettings(options: ServeOptions): ServerSettings {
  const settings = parseInput(serverSettingsSchema, options, "A server setting");
  if (settings.token || isLoopback(settings.host)) return settings;
  throw new WhitherError(
    "invalid-input",
    `On ${settings.host}, other machines can reach the server, so it needs a token that you choose.`,
    "Set WHITHER_TOKEN (or --token) to a long random secret, or leave --host out.",
  );
}

/**
 * Node never closes a pipelined response whose connection ends before its turn. It would keep its place among the
 * requests in flight for good, and its model calls would go on.
 */
function closeIfAbandoned({ socket }: IncomingMessage, response: ServerResponse): void {
  if (response.socket) return;
  const abandon = () => response.emit("close");
  socket.setMaxListeners(0).once("close", abandon);
  response.once("socket", () => socket.off("close", abandon));
}

/** The first prediction compiles the networks, which would hold up every request beside it. */
async function warmUp(whither: Whither): Promise<void> {
  const { models, tracing } = whither.services;
  // A model or a tracer would hear of a question that nobody asked.
  await (models || destinationOf(tracing) ? whither.scenes.current() : whither.preview({ user: "nobody" }));
}

/**
 * Serves the HTTP API and the page. The caller closes the server, and then the workspace.
 *
 * @example
 * const server = await serve(whither, { port: 0 });
 * const users = await fetch(`${server.url}/v1/users`, { headers: { Authorization: `Bearer ${server.token}` } });
 * await server.close();
 */
export async function serve(whither: Whither, options: ServeOptions = {}, siblings?: Siblings): Promise<RunningServer> {
  const settings = checkSettings(options);
  const { log = () => {}, nowMs = Date.now } = options;
  const own = (options.topologies ?? []).map((choice) => topologyOf(choice));
  const topologies = [...own, ...TOPOLOGIES.filter(({ name }) => !own.some((other) => other.name === name))];
  const backing = { whither, topologies, monitor: new Monitor(log, siblings?.shareMetrics) };
  const token = await tokenOf(settings, whither.store.folder);
  const app = createApp(backing, { ...settings, token }, { folder: PAGE_FOLDER, ...options.page });
  await warmUp(whither);

  const stopping = new AbortController();
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS };
  const server = createServer(timeouts, getRequestListener(app.fetch));
  server.on("request", closeIfAbandoned);
  server.on("request", (_, response) =>
    response.once("close", () => stopping.signal.aborted && server.closeIdleConnections()),
  );
  const socket = await siblings?.socket?.();
  await once(server.listen(socket ?? { port: settings.port, host: settings.host }), "listening").catch((cause) => {
    const where = `${settings.host} port ${settings.port}`;
    const remedy = "Choose another --port or --host.";
    throw new WhitherError("unavailable", `Cannot listen on ${where} (${messageOf(cause)}).`, remedy, { cause });
  });
  await siblings?.shareSocket?.(server).catch((error) => {
    server.close();
    throw error;
  });
  const { address, port } = server.address() as AddressInfo;
  const url = `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  const upkeep = keepUp(whither, { ...settings, nowMs, log, signal: stopping.signal });
  log({ level: "info", event: "listening", url });

  return {
    url,
    token,
    // A browser sends the fragment to no server, so no log or Referer holds the token.
    link: token ? `${url}/#token=${encodeURIComponent(token)}` : url,
    async close(graceMs = GRACE_MS) {
      stopping.abort();
      const impatience = setTimeout(() => server.closeAllConnections(), graceMs);
      await Promise.all([new Promise((resolve) => server.close(resolve)), upkeep]);
      clearTimeout(impatience);
      log({ level: "info", event: "stopped" });
    },
  };
}
