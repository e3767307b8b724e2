import { join } from "node:path";
import PQueue from "p-queue";
import { sum } from "../../collections/sum.ts";
import { getOrCreate } from "../../collections/tally.ts";
import { WhitherError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/fitted.ts";
import { counted } from "../../domain/wording.ts";
import { makeOutputFolder } from "../../output/write.ts";
import type { EvaluateOptions } from "../evaluate.ts";
import { groupBy } from "../filters.ts";
import { trainingsNeeded } from "../fitting.ts";
import { type CheckedRun, checkRun, inputsOf } from "../prepared-run.ts";
import type { Summary } from "../run-log.ts";
import { groupKeyOf } from "../scoring.ts";
import type { SweepRun } from "./grid.ts";
import { type Failure, failureOf, localJobs } from "./jobs.ts";
import { processesFor, processPool } from "./pool.ts";

export interface SweepOptions extends Omit<EvaluateOptions, "cache" | "read" | "onResume"> {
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

const QUEUED_RUNS = 4;
/** Runs that are scored together each hold their lines and their memory meanwhile. */
const MOST_TOGETHER = 16;

/** Cuts the runs into lists that can be scored together: as few as keep `jobs` processes busy. */
function batchesOf<Run extends { checked: CheckedRun }>(runs: Run[], jobs: number, most: number): Run[][] {
  return [...groupBy(runs, ({ checked }) => groupKeyOf(checked)).values()].flatMap((group) => {
    const count = Math.max(Math.ceil((jobs * group.length) / runs.length), Math.ceil(group.length / most));
    return [...groupBy(group, (run) => Math.floor((group.indexOf(run) * count) / group.length)).values()];
  });
}

/**
 * Evaluates every run, across the cores. Each distinct fit is made once, and runs on the same cases share their steps.
 * Running a sweep again resumes it.
 *
 * @example
 * await sweep(expandSweep({ files: ["visits.csv"] }, [dimensionOf("peers.count=0,5")]), { out: "runs" });
 */
export async function sweep(given: SweepRun[], options: SweepOptions): Promise<SweepResult[]> {
  const { out, fits = join(out, "fits"), overwrite, share, score } = options;
  const runs: (SweepRun & { out: string; checked: CheckedRun })[] = [];
  for (const run of given) runs.push({ ...run, out: join(out, run.file), checked: await checkRun(run.settings) });
  const inputs = [...new Set([...(options.inputs ?? []), ...runs.flatMap(({ checked }) => inputsOf(checked))])];
  makeOutputFolder(out);

  const jobs = processesFor(runs, options.jobs ?? (score && QUEUED_RUNS));
  const pool = jobs > 1 && !score ? processPool() : undefined;
  const { train, evaluate } = pool ?? localJobs(options);
  const evaluations = new PQueue({ concurrency: jobs });
  // Fits in one process would only take turns, each holding its memory meanwhile.
  const fittings = pool ? evaluations : new PQueue({ concurrency: 1 });

  const shares: number[] = [];
  const submit = async <T>(queue: PQueue, job: (progress: Progress) => Promise<T>, after: Promise<unknown>[] = []) => {
    const at = shares.push(0) - 1;
    const report = (done: number) => {
      shares[at] = done;
      options.progress?.("sweeping (percent)", Math.floor((100 * sum(shares)) / shares.length), 100);
    };
    // A run whose fit failed tries it again, and so fails alone.
    await Promise.allSettled(after);
    const result = await queue.add(() => job((_, done, total) => report(Math.max(shares[at]!, (0.99 * done) / total))));
    report(1);
    return result;
  };

  const trainings = new Map<string, Promise<unknown>>();
  const fitsOf = ({ settings, checked }: (typeof runs)[number]) =>
    (checked.asksModel ? [] : trainingsNeeded(checked)).map(({ kind, signature }) =>
      getOrCreate(trainings, signature, () =>
        submit(fittings, (progress) => train({ settings, fits, kind }, progress)),
      ),
    );
  const outcomes = new Map<SweepRun, Summary | Failure>();
  await Promise.all(
    batchesOf(runs, jobs, score ? 1 : MOST_TOGETHER).map(async (batch) => {
      const job = { runs: batch.map(({ settings, out }) => ({ settings, out })), fits, overwrite, share, inputs };
      const done = submit(evaluations, (progress) => evaluate(job, progress), batch.flatMap(fitsOf));
      const results = await done.catch((error) => batch.map(() => failureOf(error)));
      for (const [at, run] of batch.entries()) outcomes.set(run, results[at]!);
    }),
  );
  pool?.close();

  const failed = runs.filter((run) => "failure" in outcomes.get(run)!);
  if (!failed[0])
    return runs.map((run) => ({ names: run.names, path: run.out, summary: outcomes.get(run) as Summary }));
  const { code, failure } = outcomes.get(failed[0]) as Failure;
  const cause = `${failed.length} of ${counted(runs.length, "run")} failed, first "${failed[0].names.join(", ")}":`;
  throw new WhitherError(code, cause, failure);
}
