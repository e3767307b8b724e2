import { LRUCache } from "lru-cache";
import { type ErrorCode, messageOf, WhitherError } from "../../domain/errors.ts";
import type { Progress } from "../../domain/fitted.ts";
import { type Dataset, readDataset } from "../dataset.ts";
import { type EvaluateOptions, evaluateTogether } from "../evaluate.ts";
import { folderCache, trainerOf, trainFor } from "../fitting.ts";
import { type DatasetReader, prepareRun } from "../prepared-run.ts";
import type { Summary } from "../run-log.ts";
import { type Assignment, localScorer, type Scored, type Scorer, type TrainedRun } from "../scoring.ts";
import type { SettingsInput } from "../settings.ts";

/** An error as it crosses between processes. */
export interface Failure {
  failure: string;
  code: ErrorCode;
}

export const failureOf = (error: unknown): Failure => ({
  failure: messageOf(error),
  code: error instanceof WhitherError ? error.code : "unavailable",
});

/** Keeps the last files that it read for the next run. */
export function rememberingReader(): DatasetReader {
  const datasets = new LRUCache<string, Promise<Dataset>>({
    max: 2,
    memoMethod: (key) => readDataset(...(JSON.parse(key) as Parameters<DatasetReader>)),
  });
  return (files, options = {}) => datasets.memo(JSON.stringify([files, options]));
}

type Evaluating = { runs: { settings: SettingsInput; out: string }[]; fits: string } & Pick<
  EvaluateOptions,
  "overwrite" | "share" | "inputs"
>;

interface Scoring {
  runs: SettingsInput[];
  fits: string;
  share: boolean;
  assignments: Assignment[];
}

/** The pieces of a sweep or a search, done in this process. Each takes and gives plain JSON, and doing one twice changes nothing. */
export function localJobs({ connect, score }: Pick<EvaluateOptions, "connect" | "score"> = {}) {
  const read = rememberingReader();
  const scorers = new Map<string, Scorer>();
  return {
    async score({ assignments, ...group }: Scoring, _: Progress): Promise<Scored[]> {
      const key = JSON.stringify(group);
      if (!scorers.has(key)) {
        const train = trainerOf({ cache: folderCache(group.fits) });
        const runs: TrainedRun[] = [];
        for (const settings of group.runs) {
          const run = await prepareRun(settings, read);
          runs.push({ run, ...(await train(run)) });
        }
        scorers.set(key, localScorer(runs, group));
      }
      const lines: Scored[] = [];
      for await (const line of scorers.get(key)!(assignments)) lines.push(line);
      return lines;
    },
    async train({ settings, fits, kind }: { settings: SettingsInput; fits: string; kind: string }, progress: Progress) {
      await trainFor(await prepareRun(settings, read), { cache: folderCache(fits), progress, only: kind });
      return null;
    },
    async evaluate({ runs, fits, ...rest }: Evaluating, progress: Progress): Promise<(Summary | Failure)[]> {
      const options = { ...rest, cache: folderCache(fits), read, connect, score, progress };
      const outcomes = await evaluateTogether(runs, options);
      return outcomes.map((outcome) => (outcome.status === "fulfilled" ? outcome.value : failureOf(outcome.reason)));
    },
  };
}

export type Jobs = ReturnType<typeof localJobs>;
