import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { modelSettingsSchema, OPENAI_URL } from "../chat/settings.ts";
import { messageOf, parseInput } from "../domain/errors.ts";
import { MINUTE_MS } from "../domain/time.ts";
import { loadTracked } from "../eval/run-topology.ts";
import { openStore } from "../store/open.ts";
import type { TopologySource } from "../workspace/load-topology.ts";
import { StoredScenes } from "../workspace/stored-scenes.ts";
import { every, JOBS, type Notify, openQueueDatabase, QUEUE, requirePostgres } from "./database.ts";
import { type Job, pack } from "./messages.ts";
import { type Equipment, openTask, type TaskRunner } from "./task-runner.ts";

const POLL_MS = 200;
const HEARTBEAT_MS = 1000;
/** While one job waits for its last replies, the next keeps the model busy. */
const JOBS_IN_HAND = 2;
const TASKS_KEPT = 4;

/** pg-boss 10 has no heartbeat, and counts a job's time from this column. */
const RENEW = `update ${JOBS} set started_on = now() where name = '${QUEUE}' and id = any($1) and state = 'active'`;

export interface WorkerOptions {
  /** Topologies with code of your own, or their files, which jobs may then use. */
  topologies?: TopologySource[];
  apiKey?: string | undefined;
  /** The only servers that the key is sent to. The default is OpenAI. */
  baseUrls?: string[] | undefined;
  /** Hears of each job and each outage, and never of a visit. */
  notify?: Notify;
}

export interface Worker {
  /** Finishes the jobs in hand, and takes no more. */
  close(): Promise<void>;
}

/**
 * Does the jobs on a PostgreSQL workspace until it is closed, and waits out any outage of the database.
 *
 * It fetches jobs itself, because pg-boss's `work` does not await their completion: with the database down, that
 * loses the result and ends the process.
 *
 * @example
 * const worker = await startWorker("postgres://whither@db/whither", { apiKey: process.env.OPENAI_API_KEY });
 * await worker.close();
 */
export async function startWorker(url: string, options: WorkerOptions = {}): Promise<Worker> {
  const { apiKey, baseUrls = [OPENAI_URL], notify = () => {} } = options;
  const keyUrls = baseUrls.map((baseUrl) => parseInput(modelSettingsSchema, { baseUrl }, "--base-url").baseUrl);
  requirePostgres(url);
  const topologies = await Promise.all((options.topologies ?? []).map(loadTracked));
  const store = await openStore(url);
  const database = await openQueueDatabase(url, notify, Infinity).catch(async (error) => {
    await store.close();
    throw error;
  });
  const { boss, query, patiently } = database;
  const tasks = new LRUCache<string, { runner: Promise<TaskRunner>; cancel: AbortController }>({ max: TASKS_KEPT });
  const inHand = new Map<string, Promise<void>>();
  const equipment: Equipment = {
    database,
    scenes: new StoredScenes(store),
    replies: store,
    topologies,
    apiKey,
    keyUrls,
  };
  let epoch: number | undefined;
  let isOpen = true;

  function taskOf(job: Job) {
    if (!tasks.has(job.task)) {
      const cancel = new AbortController();
      tasks.set(job.task, { runner: openTask(job, equipment, cancel.signal), cancel });
    }
    return tasks.get(job.task)!;
  }

  async function perform(id: string, job: Job): Promise<void> {
    const name = `Items ${job.from + 1} to ${job.to} of ${job.task.slice(0, 8)}`;
    const { runner, cancel } = taskOf(job);
    try {
      const outcome = await patiently(async () => (await runner)(job));
      const packed = (await pack(outcome)).toString("base64");
      await patiently(() => boss.complete(QUEUE, id, { packed }));
      notify(`${name}: ${outcome.refusal ? `refused (${outcome.refusal.code})` : "done"}.`);
    } catch (error) {
      notify(cancel.signal.aborted ? `${name}: cancelled.` : `${name}: failed. ${messageOf(error)}`);
      // Should this fail too, the lease runs out and has the same effect.
      await patiently(() => boss.fail(QUEUE, id, { failure: messageOf(error) })).catch(() => {});
    }
  }

  /** Renews the leases, and lets go of tasks that are over and of visits that were forgotten. */
  async function beat(): Promise<void> {
    if (inHand.size > 0) await query(RENEW, [[...inHand.keys()]]);
    for (const [id, { cancel }] of [...tasks.entries()]) {
      if (await database.holds(id)) continue;
      cancel.abort();
      tasks.delete(id);
    }
    const latest = (await store.revision()).epoch;
    if (latest !== (epoch ?? latest)) equipment.scenes = new StoredScenes(store);
    epoch = latest;
  }

  async function work(): Promise<void> {
    while (isOpen) {
      // With the database down, this finds nothing.
      const [fetched] = await boss.fetch<Job>(QUEUE);
      // A job whose lease ran out in an outage may come back to the worker that is still doing it.
      if (!fetched || inHand.has(fetched.id)) {
        await sleep(POLL_MS);
        continue;
      }
      const { id, data } = fetched;
      const done = perform(id, data).finally(() => inHand.delete(id));
      inHand.set(id, done);
      if (!data.asksModel) await done;
      if (inHand.size >= JOBS_IN_HAND) await Promise.race(inHand.values());
    }
    await Promise.all(inHand.values());
  }

  const upkeeps = [every(HEARTBEAT_MS, beat), every(MINUTE_MS, database.tidy)];
  const working = work();
  return {
    async close() {
      isOpen = false;
      await working;
      for (const stop of upkeeps) stop();
      await Promise.all([database.close(), store.close()]);
    },
  };
}
