import { type ChildProcess, fork } from "node:child_process";
import { WhitherError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/fitted.ts";
import { roomForProcesses } from "../../runtime/cores.ts";
import { codeFile } from "../../runtime/package-files.ts";
import { holdsCode } from "../own-code.ts";
import type { CheckedRun } from "../prepared-run.ts";
import type { SettingsInput } from "../settings.ts";
import type { Jobs } from "./jobs.ts";
import type { WorkerMessage } from "./worker.ts";

const WORKER = codeFile("src/eval/sweep/worker.ts");
const WORKER_BYTES = 2 ** 30;

function startWorker(): ChildProcess {
  const execArgv = WORKER.endsWith(".ts") ? ["--import", "tsx"] : [];
  // A custom agent that prints must not break into the results on stdout.
  return fork(WORKER, { execArgv, stdio: ["ignore", 2, 2, "ipc"] });
}

/** Does each job in an idle process, or in a new one. The caller limits how many run at once. */
export function processPool(): Jobs & { close(): void } {
  const all: ChildProcess[] = [];
  const idle: ChildProcess[] = [];
  const remote =
    <Result>(name: keyof Jobs) =>
    (input: unknown, progress: Progress) =>
      new Promise<Result>((resolve, reject) => {
        const worker = idle.pop() ?? all[all.push(startWorker()) - 1]!;
        const onEnd = (cause: unknown, signal?: string | null) => {
          const remedy = "Run the command again to resume it, with fewer --jobs if memory ran out.";
          reject(new WhitherError("unavailable", `A worker ended early (${signal ?? cause}).`, remedy));
        };
        const onMessage = (message: WorkerMessage) => {
          if ("progress" in message) return progress(...message.progress);
          idle.push(worker.off("message", onMessage).off("exit", onEnd).off("error", onEnd));
          if ("result" in message) resolve(message.result as Result);
          else reject(new WhitherError(message.code, message.failure, "The same command resumes."));
        };
        worker.on("message", onMessage).on("exit", onEnd).on("error", onEnd).send({ name, input });
      });
  return {
    score: remote("score"),
    train: remote("train"),
    evaluate: remote("evaluate"),
    close() {
      for (const worker of all) worker.kill();
    },
  };
}

/**
 * How many processes the runs are spread over. Runs that ask a model wait on its server, not on a core, and must share
 * one budget and one limit on requests. A function cannot be sent to another process.
 */
export function processesFor(runs: { settings: SettingsInput; checked: CheckedRun }[], jobs?: number): number {
  const staysHere = runs.some(({ settings, checked }) => checked.asksModel || holdsCode(settings));
  return staysHere ? 1 : (jobs ?? roomForProcesses(WORKER_BYTES));
}
