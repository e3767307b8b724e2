import { once } from "node:events";
import { formatInstant } from "../core/time.ts";
import type { Whither } from "../engine/whither.ts";
import { type ServeOptions, serve } from "../server/serve.ts";
import { printResult } from "./output.ts";

/** Serves until SIGINT or SIGTERM, logging JSON Lines to stderr. A second signal ends the process at once. */
export async function serveUntilStopped(whither: Whither, options: ServeOptions & { json?: boolean }): Promise<void> {
  const server = await serve(whither, {
    log: (entry) => process.stderr.write(`${JSON.stringify({ time: formatInstant(Date.now()), ...entry })}\n`),
    ...options,
  });
  const heard = new AbortController();
  const stopped = Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: heard.signal })));
  printResult(options, { url: server.url }, ({ url }) => `Serving on ${url} (API: ${url}/openapi.json). Ctrl-C stops.`);
  await stopped;
  heard.abort();
  await server.close();
}
