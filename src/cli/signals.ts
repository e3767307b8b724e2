import { once } from "node:events";

/** Says that the process is ready once it listens, and waits for SIGINT or SIGTERM. A second one ends it at once. */
export async function untilStopped(announce: () => void): Promise<void> {
  const heard = new AbortController();
  const stopped = Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: heard.signal })));
  announce();
  await stopped;
  heard.abort();
}
