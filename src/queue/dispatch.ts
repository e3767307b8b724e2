import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { WhitherError } from "../domain/errors.ts";
import { counted } from "../domain/wording.ts";
import type { Learned, Scored } from "../eval/scoring.ts";
import { INPUTS, JOBS, type Notify, QUEUE, type QueueDatabase, RUNS } from "./database.ts";
import { type Job, type Outcome, pack, type Task, unpack } from "./messages.ts";

/** Results are taken in order, so this many may gather behind a job whose worker was killed. */
const MOST_OPEN_JOBS = 256;
const RETRIES = 3;
const POLL_MS = 50;
const NOBODY_MS = 5000;

const REMOVE_TASK = `
  with jobs as (delete from ${JOBS} where data->>'task' = $1::text) delete from ${INPUTS} where task = $1::uuid`;

export interface Split {
  from: number;
  to: number;
  jobSize: number;
  /** Under online memory: how many cases later a lesson serves, and those of the cases before `from`. */
  order?: { lag: number; earlier: readonly Learned[] } | undefined;
}

export interface Dispatcher {
  database: QueueDatabase;
  run: string;
  leaseSeconds: number;
  notify: Notify;
}

function cancelled(): WhitherError {
  const cause = "The run was cancelled: someone was forgotten, or this process was out of touch for ten minutes.";
  return new WhitherError("not-found", cause, "Run the command again.");
}

/** Waits for one job, and takes it out of the queue. */
async function outcomeOf<Item>({ database, notify }: Dispatcher, id: string, job: Job): Promise<Outcome<Item>> {
  const { boss, patiently } = database;
  const startMs = performance.now();
  for (; ; await sleep(POLL_MS)) {
    const found = await patiently(() => boss.getJobById(QUEUE, id));
    if (!found) throw cancelled();
    if (found.state === "completed") {
      await patiently(() => boss.deleteJob(QUEUE, id));
      return unpack(Buffer.from((found.output as { packed: string }).packed, "base64"));
    }
    if (found.state === "failed") {
      const { failure = "Its worker stopped answering." } = found.output as { failure?: string };
      const cause = `The job for items ${job.from + 1} to ${job.to} failed ${counted(found.retryCount + 1, "time")}. ${failure}`;
      throw new WhitherError("unavailable", cause, "The results before it stand; run the command again.");
    }
    if (found.state !== "active" && performance.now() - startMs > NOBODY_MS) {
      notify("Waiting for a free worker. `whither worker` starts one on this workspace.");
    }
  }
}

/**
 * Cuts a task into jobs and yields their outcomes in order. Each job has an id of our choosing and is read once, so
 * no item is lost or doubled, however often a job is sent or done.
 *
 * Case i recalls the lessons of cases up to i - lag. So under online memory a job is sent once those are in for its
 * last case, or once every job before it is done.
 */
export async function* dispatch<Item>(dispatcher: Dispatcher, task: Task, split: Split) {
  const { database, run, leaseSeconds } = dispatcher;
  const { boss, query, patiently } = database;
  const { order, jobSize } = split;
  const taskId = randomUUID();
  async function share(upTo: number, value: unknown) {
    const row = [run, taskId, upTo, await pack(value)];
    await patiently(() => query(`insert into ${INPUTS} values ($1, $2, $3, $4) on conflict do nothing`, row));
  }
  const shareLessons = (upTo: number, lines: readonly Learned[]) =>
    share(
      upTo,
      lines.map(({ index, learned }) => ({ index, learned })),
    );

  const open: { id: string; data: Job }[] = [];
  let [done, next] = [split.from, split.from];
  const runs = await patiently(() => query(`select id from ${RUNS} where id = $1`, [run]));
  if (runs.length === 0) throw cancelled();
  try {
    await share(0, task);
    if (order && done > 0) await shareLessons(done, order.earlier);
    while (done < split.to) {
      while (next < split.to && open.length < MOST_OPEN_JOBS) {
        const to = Math.min(next + jobSize, split.to);
        if (order && done < Math.min(next, to - order.lag)) break;
        const data = { run, task: taskId, from: next, to, known: order ? done : 0, asksModel: Boolean(task.models) };
        const options = { id: randomUUID(), expireInSeconds: leaseSeconds, retryLimit: RETRIES, retryDelay: 1 };
        await patiently(() => boss.send(QUEUE, data, options));
        open.push({ id: options.id, data });
        next = to;
      }
      const { id, data } = open.shift()!;
      const outcome = await outcomeOf<Item>(dispatcher, id, data);
      yield outcome;
      done = data.to;
      if (order)
        await shareLessons(
          done,
          (outcome.items as Scored[]).map(([, line]) => line),
        );
    }
  } finally {
    // Closing the queue removes whatever this cannot.
    await query(REMOVE_TASK, [taskId]).catch(() => {});
  }
}
