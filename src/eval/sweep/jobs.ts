import { LRUCache } from "lru-cache";
import type { Progress } from "../../domain/fitted.ts";
import { type Dataset, readDataset } from "../dataset.ts";
import { type EvaluateOptions, evaluate } from "../evaluate.ts";
import { folderCache, trainFor } from "../fitting.ts";
import { type DatasetReader, planRun } from "../plan.ts";
import type { Summary } from "../run-log.ts";
import type { SettingsInput } from "../settings.ts";

/** A piece of a sweep, as plain JSON. Doing one twice changes nothing. */
export type Job = { settings: SettingsInput; fits: string } & (
  | { type: "train"; kind: string }
  | { type: "evaluate"; out: string; overwrite: boolean }
);

/** Does a job here or elsewhere. Only an evaluation has a result. */
export type JobRunner = (job: Job, progress: Progress) => Promise<Summary | null>;

/** Does jobs in this process, and keeps the last files that it read for the next. */
export function localRunner({ connect, score }: Pick<EvaluateOptions, "connect" | "score"> = {}): JobRunner {
  const datasets = new LRUCache<string, Promise<Dataset>>({
    max: 2,
    memoMethod: (key) => readDataset(...(JSON.parse(key) as Parameters<DatasetReader>)),
  });
  const read: DatasetReader = (files, options = {}) => datasets.memo(JSON.stringify([files, options]));
  return async (job, progress) => {
    const cache = folderCache(job.fits);
    if (job.type === "evaluate") {
      return evaluate(job.settings, { out: job.out, overwrite: job.overwrite, cache, read, connect, score, progress });
    }
    await trainFor(await planRun(job.settings, read), { cache, progress, only: job.kind });
    return null;
  };
}
