import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS } from "../domain/time.ts";
import type { Whither } from "../workspace/whither.ts";
import { failureFields, type Log } from "./monitor.ts";
import { MADE_BY, type ServerSettings } from "./settings.ts";

/** Often, so that each round removes little and holds no request up for long. */
const INTERVAL_MS = 250;

interface Upkeep extends Pick<ServerSettings, "keepDays" | "keepPredictions"> {
  nowMs: () => number;
  log: Log;
  signal: AbortSignal;
}

/**
 * Until `signal` aborts, removes servers' old runs with their checkpoints, and reads what other processes have written.
 * Each request catches up by itself; this is so that an idle server, too, drops a forgotten user from its memory.
 */
export async function keepUp({ store, scenes }: Whither, { keepDays, keepPredictions, nowMs, log, signal }: Upkeep) {
  let isFailing = false;
  while (!signal.aborted) {
    try {
      await scenes.current();
      await store.prune({ beforeMs: nowMs() - keepDays * DAY_MS, keep: keepPredictions, madeBy: MADE_BY });
      if (isFailing) log({ level: "info", event: "workspace-recovered" });
      isFailing = false;
    } catch (error) {
      if (!isFailing) log({ level: "error", event: "workspace-failing", ...failureFields(error) });
      isFailing = true;
    }
    await sleep(INTERVAL_MS, undefined, { signal }).catch(() => {});
  }
}
