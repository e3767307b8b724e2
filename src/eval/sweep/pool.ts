import { type ChildProcess, fork } from "node:child_process";
import { WhitherError } from "../../domain/errors.ts";
import { codeFile } from "../../runtime/package-files.ts";
import type { JobRunner } from "./jobs.ts";
import type { WorkerMessage } from "./worker.ts";

const WORKER = codeFile("src/eval/sweep/worker.ts");

function startWorker(): ChildProcess {
  const execArgv = WORKER.endsWith(".ts") ? ["--import", "tsx"] : [];
  // A custom agent that prints must not break into the results on stdout.
  return fork(WORKER, { execArgv, stdio: ["ignore", 2, 2, "ipc"] });
}

/** Runs each job in an idle process, or in a new one. The caller limits how many run at once. */
export function processPool(): { run: JobRunner; close(): void } {
  const all: ChildProcess[] = [];
  const idle: ChildProcess[] = [];
  const run: JobRunner = (job, progress) =>
    new Promise((resolve, reject) => {
      const worker = idle.pop() ?? all[all.push(startWorker()) - 1]!;
      const onEnd = (cause: unknown, signal?: string | null) => {
        const remedy = "Run the sweep again to resume it, with fewer --jobs if memory ran out.";
        reject(new WhitherError("unavailable", `A worker ended early (${signal ?? cause}).`, remedy));
      };
      const onMessage = (message: WorkerMessage) => {
        if ("progress" in message) return progress(...message.progress);
        idle.push(worker.off("message", onMessage).off("exit", onEnd).off("error", onEnd));
        if ("result" in message) resolve(message.result);
        else reject(new WhitherError(message.code, message.failure, "The same sweep command resumes."));
      };
      worker.on("message", onMessage).on("exit", onEnd).on("error", onEnd).send(job);
    });
  return {
    run,
    close() {
      for (const worker of all) worker.kill();
    },
  };
}
