import type { Progress } from "../../domain/fitted.ts";
import { type Failure, failureOf, type Jobs, localJobs } from "./jobs.ts";

export type WorkerMessage = { progress: Parameters<Progress> } | { result: unknown } | Failure;

const jobs = localJobs();
const send = (message: WorkerMessage) => process.connected && process.send!(message);

const progress: Progress = (stage, done, total) => {
  if (done % Math.ceil(total / 100) === 0) send({ progress: [stage, done, total] });
};

process.on("message", ({ name, input }: { name: keyof Jobs; input: never }) => {
  jobs[name](input, progress).then(
    (result) => send({ result }),
    (error) => send(failureOf(error)),
  );
});
// A worker that outlived its sweep would write to a log that the next sweep is resuming.
process.on("disconnect", () => process.exit());
