import { formatInstant } from "../domain/time.ts";
import type { Log } from "../server/monitor.ts";
import { isReplica, runReplica, startReplicas } from "../server/replicas.ts";
import { type RunningServer, type ServeOptions, serve } from "../server/serve.ts";
import { tokenOf } from "../server/token.ts";
import type { Whither } from "../workspace/whither.ts";
import { printResult } from "./output.ts";
import { untilStopped } from "./signals.ts";

interface ServingOptions extends ServeOptions {
  json?: boolean;
  /** More than one runs this command line again, so the workspace must be on disk. */
  processes?: number;
}

const log: Log = (entry) => process.stderr.write(`${JSON.stringify({ time: formatInstant(Date.now()), ...entry })}\n`);

function announce(server: RunningServer, options: ServingOptions): void {
  // A token that was given stays out of the terminal and the container's log.
  const { url, link, token } = options.token ? { url: server.url, link: server.url, token: undefined } : server;
  const access = token ? `\nOpen ${link}\nPrograms send that token as "Authorization: Bearer TOKEN".` : "";
  const words = `Serving on ${url} (API: ${url}/openapi.json). Ctrl-C stops.${access}`;
  printResult(options, { url, link, token }, () => words);
}

/** Serves until SIGINT or SIGTERM, logging JSON Lines to stderr. */
export async function serveUntilStopped(whither: Whither, options: ServingOptions): Promise<void> {
  if (isReplica()) {
    // The first process logs the start and the end for all.
    const logWork: Log = (entry) => ["listening", "stopped"].includes(entry.event) || log(entry);
    return runReplica((siblings) => serve(whither, { ...options, log: logWork }, siblings));
  }
  const token = await tokenOf(options, whither.store.folder);
  const replicas = startReplicas((options.processes ?? 1) - 1, token);
  let server: RunningServer | undefined;
  try {
    server = await serve(whither, { ...options, log, token: token ?? false }, replicas.siblings);
    await Promise.race([untilStopped(() => announce(server!, options)), replicas.failure]);
  } finally {
    await Promise.all([server?.close(), replicas.stop()]);
  }
}
