import { constants } from "node:os";
import { type Command, Option } from "commander";
import { WhitherError } from "../domain/errors.ts";
import type { Queue } from "../queue/queue.ts";
import { type CommonOptions, wholeNumber } from "./options.ts";
import { printNote } from "./output.ts";

export interface QueueFlags {
  queue?: boolean;
  jobSize?: number;
  lease?: number;
}

export function withQueueFlags(command: Command): Command {
  return command
    .optionsGroup("Queue (for a postgres:// workspace on which `whither worker` runs):")
    .addOption(new Option("--queue", "hand the work to the workers; Ctrl-C cancels it").conflicts("dryRun"))
    .option("--job-size <n>", "cases or queries in a job", wholeNumber(1))
    .option("--lease <seconds>", "a worker silent for this long loses its job (default: 30)", wholeNumber(3))
    .optionsGroup("Options:");
}

/** The queue, if the flags ask for it. Close it when the work ends; a signal closes it and ends the process. */
export async function queueFrom(flags: CommonOptions & QueueFlags & { budget?: number }): Promise<Queue | undefined> {
  const { workspace, jobSize, lease: leaseSeconds, budget: budgetTokens } = flags;
  if (!flags.queue) {
    if ((jobSize ?? leaseSeconds) === undefined) return undefined;
    throw new WhitherError("invalid-input", "--job-size and --lease are for queued work.", "Add --queue.");
  }
  const { openQueue } = await import("../queue/queue.ts");
  const queue = await openQueue(workspace, { jobSize, leaseSeconds, budgetTokens, notify: printNote });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(signal, () => {
      printNote("Cancelling the queued jobs.");
      void queue.close().then(() => process.exit(128 + constants.signals[signal]));
    });
  }
  return queue;
}
