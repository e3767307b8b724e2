import { type ErrorCode, messageOf, WhitherError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/fitted.ts";
import type { Summary } from "../run-log.ts";
import { type Job, localRunner } from "./jobs.ts";

export type WorkerMessage =
  { progress: Parameters<Progress> } | { result: Summary | null } | { failure: string; code: ErrorCode };

const run = localRunner();
const send = (message: WorkerMessage) => process.connected && process.send!(message);

const progress: Progress = (stage, done, total) => {
  if (done % Math.ceil(total / 100) === 0) send({ progress: [stage, done, total] });
};

process.on("message", (job: Job) => {
  run(job, progress).then(
    (result) => send({ result }),
    (error) => send({ failure: messageOf(error), code: error instanceof WhitherError ? error.code : "unavailable" }),
  );
});
// A worker that outlived its sweep would write to a log that the next sweep is resuming.
process.on("disconnect", () => process.exit());
