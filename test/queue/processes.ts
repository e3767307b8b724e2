import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { CLI } from "../support/cli.ts";

export interface Started {
  child: ChildProcess;
  stdout: string;
  stderr: string;
  /** The exit code, or null after a kill. */
  ended: Promise<number | null>;
}

const children: ChildProcess[] = [];

/** Kills whatever `startCli` started. A worker would wait for its database for ever. */
export function killStarted(): void {
  for (const child of children.splice(0)) child.kill("SIGKILL");
}
process.on("exit", killStarted);

/** Starts the CLI with no key, server or model from this environment. */
export function startCli(args: string[]): Started {
  const child = spawn(process.execPath, [CLI, ...args], { env: { PATH: process.env.PATH } });
  children.push(child);
  const ended = once(child, "close").then(([code]) => code);
  const started = { child, stdout: "", stderr: "", ended };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      started[name] += text;
    });
  }
  return started;
}

export async function succeeded(started: Started): Promise<Started> {
  if ((await started.ended) !== 0) throw new Error(started.stderr);
  return started;
}

export async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await sleep(20);
}

/** Resolves once they are all waiting for jobs. */
export async function startWorkers(url: string, count: number): Promise<Started[]> {
  const workers = Array.from({ length: count }, () => startCli(["worker", "--workspace", url]));
  for (const worker of workers) {
    await until(() => worker.stdout !== "" || worker.child.exitCode !== null);
    if (worker.stdout === "") throw new Error(worker.stderr);
  }
  return workers;
}

export function stopWorkers(workers: Started[]): Promise<(number | null)[]> {
  for (const { child } of workers) child.kill();
  return Promise.all(workers.map(({ ended }) => ended));
}

export async function select(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** How many rows the queue holds, in every table that can hold a run's data. */
export async function rowsQueued(url: string): Promise<number> {
  const counts = ["job", "archive", "inputs", "runs"].map((table) => `(select count(*) from whither_queue.${table})`);
  return Number((await select(url, `select ${counts.join(" + ")} as count`))[0].count);
}
