import { formatInstant } from "../domain/time.ts";
import { type ServeOptions, serve } from "../server/serve.ts";
import type { Whither } from "../workspace/whither.ts";
import { printResult } from "./output.ts";
import { untilStopped } from "./signals.ts";

/** Serves until SIGINT or SIGTERM, logging JSON Lines to stderr. */
export async function serveUntilStopped(whither: Whither, options: ServeOptions & { json?: boolean }): Promise<void> {
  const server = await serve(whither, {
    log: (entry) => process.stderr.write(`${JSON.stringify({ time: formatInstant(Date.now()), ...entry })}\n`),
    ...options,
  });
  // A token that was given stays out of the terminal and the container's log.
  const { url, link, token } = options.token ? { url: server.url, link: server.url, token: undefined } : server;
  const announcement = `Serving on ${url} (API: ${url}/openapi.json). Ctrl-C stops.`;
  const access = token ? `\nOpen ${link}\nPrograms send that token as "Authorization: Bearer TOKEN".` : "";
  await untilStopped(() => printResult(options, { url, link, token }, () => announcement + access));
  await server.close();
}
