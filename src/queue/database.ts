import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "pg";
import PgBoss from "pg-boss";
import { WhitherError } from "../domain/errors.ts";
import { isPostgres } from "../store/open.ts";
import { openPool, QUEUE_SCHEMA } from "../store/postgres-pool.ts";

export const QUEUE = "whither";
/** pg-boss's table. */
export const JOBS = `${QUEUE_SCHEMA}.job`;
/** One row for each command that is waiting on workers, with its budget. */
export const RUNS = `${QUEUE_SCHEMA}.runs`;
/** What the jobs of a task share: the task under `up_to` 0, then the lessons of the cases up to each index. */
export const INPUTS = `${QUEUE_SCHEMA}.inputs`;

const TABLES = `
  create table if not exists ${INPUTS} (
    run uuid not null, task uuid not null, up_to integer not null, packed bytea not null, primary key (task, up_to));
  create table if not exists ${RUNS} (
    id uuid primary key, seen_at timestamptz not null default now(),
    tokens_left bigint, holds integer not null default 0, spent_at timestamptz)`;

const LIVE_RUNS = `select id from ${RUNS} where seen_at > now() - interval '10 minutes' and id is distinct from $1`;
/** It locks the jobs first, as `forget` does, so the two cannot deadlock. */
const TIDY = `
  with jobs as (delete from ${JOBS} where (data->>'run')::uuid not in (${LIVE_RUNS})),
    inputs as (delete from ${INPUTS} where run not in (${LIVE_RUNS}))
  delete from ${RUNS} where id not in (${LIVE_RUNS})`;

const RECONNECT_MS = 500;

export type Notify = (text: string) => void;

export interface QueueDatabase {
  boss: PgBoss;
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Repeats `work` until the database is back, so doing it twice must be harmless. */
  patiently<T>(work: () => Promise<T>): Promise<T>;
  /** False once a task has ended or was cancelled. */
  holds(task: string): Promise<boolean>;
  /** Removes all that is left of a run, and of those whose command has not been heard from for ten minutes. */
  tidy(ended?: string): Promise<void>;
  close(): Promise<void>;
}

export function isOutage(error: unknown): error is WhitherError {
  return error instanceof WhitherError && error.code === "unavailable";
}

export function requirePostgres(workspace: string): void {
  if (isPostgres(workspace)) return;
  const remedy = "Give --workspace a postgres:// URL; `whither copy` moves a workspace there.";
  throw new WhitherError("invalid-input", "The queue is kept in PostgreSQL, and this workspace is not.", remedy);
}

/** Makes whatever is missing, one process at a time: two of pg-boss's `createQueue` at once can deadlock. */
async function install(pool: Pool, boss: PgBoss): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query(`begin; select pg_advisory_xact_lock(hashtext('${QUEUE_SCHEMA}'))`);
    await boss.start();
    await boss.createQueue(QUEUE);
    await client.query(`${TABLES}; commit`);
  } finally {
    // Closing the connection also gives the lock back after a failure.
    client.release(true);
  }
}

/** A database that is down from the start is an error. One that goes down later is waited for, up to `patienceMs`. */
export async function openQueueDatabase(url: string, notify: Notify, patienceMs: number): Promise<QueueDatabase> {
  requirePostgres(url);
  const pool = openPool(url);
  const db = { executeSql: (text: string, values?: unknown[]) => pool.query(text, values) };
  // Its supervisor would copy finished jobs to an archive, where location history would linger.
  const boss = new PgBoss({ db, schema: QUEUE_SCHEMA, supervise: false, schedule: false });
  try {
    await install(pool, boss);
  } catch (error) {
    await pool.end();
    throw error;
  }

  let isDown = false;
  let isClosed = false;
  return {
    boss,
    query: async (text, values) => (await pool.query(text, values)).rows,
    async patiently(work) {
      for (let sinceMs: number | undefined; ; await sleep(RECONNECT_MS)) {
        try {
          const result = await work();
          if (isDown && sinceMs !== undefined) {
            isDown = false;
            notify("The database is back.");
          }
          return result;
        } catch (error) {
          sinceMs ??= performance.now();
          if (!isOutage(error) || isClosed || performance.now() - sinceMs > patienceMs) throw error;
          if (!isDown) notify("The database cannot be reached. Waiting for it.");
          isDown = true;
        }
      }
    },
    holds: async (task) =>
      (await pool.query(`select 1 from ${INPUTS} where task = $1 and up_to = 0`, [task])).rowCount === 1,
    tidy: async (ended) => void (await pool.query(TIDY, [ended ?? null])),
    close() {
      isClosed = true;
      return pool.end();
    },
  };
}

/** Repeats an upkeep until the function returned is called. One that fails is simply made again next time. */
export function every(intervalMs: number, upkeep: () => Promise<unknown>): () => void {
  let isBusy = false;
  const timer = setInterval(async () => {
    if (isBusy) return;
    isBusy = true;
    await upkeep().catch(() => {});
    isBusy = false;
  }, intervalMs);
  return () => clearInterval(timer);
}
