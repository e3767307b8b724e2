import { join } from "node:path";
import PQueue from "p-queue";
import { namesModel } from "../../chat/connect.ts";
import { getOrCreate } from "../../collections/tally.ts";
import { messageOf, WhitherError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/fitted.ts";
import { counted } from "../../domain/wording.ts";
import { roomForProcesses } from "../../runtime/cores.ts";
import type { EvaluateOptions } from "../evaluate.ts";
import { trainingsNeeded } from "../fitting.ts";
import { sum } from "../metrics.ts";
import { checkRun } from "../plan.ts";
import type { Summary } from "../run-log.ts";
import type { SweepRun } from "./grid.ts";
import { type Job, localRunner } from "./jobs.ts";
import { processPool } from "./pool.ts";

export interface SweepOptions extends Pick<EvaluateOptions, "overwrite" | "connect" | "score" | "progress"> {
  /** The folder for the logs. */
  out: string;
  /** The folder for what is fitted; by default `fits` in `out`. */
  fits?: string;
  /** Jobs at once; by default one for each core and gigabyte, or four where `score` sends the cases elsewhere. */
  jobs?: number;
}

export interface SweepResult {
  names: string[];
  path: string;
  summary: Summary;
}

const WORKER_BYTES = 2 ** 30;
const QUEUED_RUNS = 4;

/**
 * Evaluates every run, across the cores. Each distinct fit is made once, and the runs that need it wait for it.
 * Running a sweep again resumes it.
 *
 * @example
 * await sweep(expandSweep({ files: ["visits.csv"] }, [dimensionOf("peers.count=0,5")]), { out: "runs" });
 */
export async function sweep(runs: SweepRun[], options: SweepOptions): Promise<SweepResult[]> {
  const { out, fits = join(out, "fits"), overwrite = false } = options;
  const checked = [];
  for (const run of runs) checked.push({ ...run, ...(await checkRun(run.settings)) });

  // Runs that ask a model wait on its server, not on a core, and must share one budget and one limit on requests.
  const asksModel = checked.some(({ settings }) => namesModel(settings.models));
  const jobs = asksModel ? 1 : (options.jobs ?? (options.score ? QUEUED_RUNS : roomForProcesses(WORKER_BYTES)));
  const pool = jobs > 1 && !options.score ? processPool() : undefined;
  const runJob = pool?.run ?? localRunner(options);
  const queue = new PQueue({ concurrency: jobs });
  // Fits in one process would only take turns, each holding its memory meanwhile.
  const queues = { evaluate: queue, train: pool ? queue : new PQueue({ concurrency: 1 }) };

  const shares: number[] = [];
  const submit = async (job: Job, after: Promise<unknown>[] = []) => {
    const at = shares.push(0) - 1;
    const report = (share: number) => {
      shares[at] = share;
      options.progress?.("sweeping (percent)", Math.floor((100 * sum(shares)) / shares.length), 100);
    };
    const progress: Progress = (_, done, total) => report(Math.max(shares[at]!, (0.99 * done) / total));
    await Promise.all(after);
    const result = await queues[job.type].add(() => runJob(job, progress));
    report(1);
    return result;
  };

  const trainings = new Map<string, Promise<unknown>>();
  const waits = checked.map(({ settings, topology }) =>
    (namesModel(settings.models) ? [] : trainingsNeeded(settings, topology)).map(({ kind, signature }) =>
      getOrCreate(trainings, signature, () => submit({ type: "train", kind, settings, fits })),
    ),
  );
  // One run's failure does not stop the others, whose logs the next attempt then finds finished.
  const outcomes = await Promise.allSettled(
    checked.map(async ({ names, file, settings }, at): Promise<SweepResult> => {
      const path = join(out, file);
      const summary = await submit({ type: "evaluate", settings, fits, out: path, overwrite }, waits[at]);
      return { names, path, summary: summary! };
    }),
  );
  pool?.close();
  const results = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  const first = outcomes.findIndex(({ status }) => status === "rejected");
  if (first < 0) return results;
  const { reason } = outcomes[first] as PromiseRejectedResult;
  const cause = `${runs.length - results.length} of ${counted(runs.length, "run")} failed, first "${runs[first]!.names.join(", ")}":`;
  throw new WhitherError(reason instanceof WhitherError ? reason.code : "unavailable", cause, messageOf(reason), {
    cause: reason,
  });
}
