import { statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { ModelClient } from "../chat/client.ts";
import { connectModels, type ModelOptions } from "../chat/connect.ts";
import { WhitherError } from "../domain/errors.ts";
import { type FittingOptions, trainFor } from "./fitting.ts";
import { type DatasetReader, type Header, hashOf, planRun } from "./plan.ts";
import { differences, LogWriter, type RunLog, readRunLog, type Summary, summaryOf } from "./run-log.ts";
import { scoreCases } from "./scoring.ts";
import { answeringModels, type Settings, type SettingsInput } from "./settings.ts";

export interface EvaluateOptions extends Pick<FittingOptions, "cache" | "progress"> {
  /** The run log. If it holds part of this same run, the run goes on from there. */
  out?: string;
  /** Replace whatever `out` holds. */
  overwrite?: boolean;
  read?: DatasetReader;
  /** Makes the client for the models that the settings name. Give your own to add a reply cache or a shared budget. */
  connect?: (options: ModelOptions) => Promise<ModelClient | undefined>;
  /** Scores the cases elsewhere, as a queue's `score` does. */
  score?: typeof scoreCases;
  onResume?: (done: number, total: number) => void;
}

const START_AGAIN = "Give another --out, or --overwrite to replace it.";

/** What decides the result. Files may move and Node may be updated, since the hashes stand for the contents. */
function identityOf({ settings, topology, hashes, versions }: Header) {
  const { files: _, reading: __, topology: ___, ...rest } = settings;
  return {
    ...rest,
    models: answeringModels(settings),
    topology,
    hashes: { ...hashes, fitted: undefined },
    version: versions.whither,
  };
}

function refuseIfChanged(path: string, changes: string[]): void {
  if (changes.length === 0) return;
  const cause = `${path} holds a different run, which cannot be resumed: ${changes.slice(0, 6).join("; ")}.`;
  throw new WhitherError("invalid-input", cause, START_AGAIN);
}

function refuseIfInput(out: string, { files, trainOn = [], reading }: Settings): void {
  const idOf = (path: string) => {
    const found = statSync(path, { throwIfNoEntry: false, bigint: true });
    return found ? `${found.dev} ${found.ino}` : path;
  };
  if (statSync(out, { throwIfNoEntry: false })?.isFile() === false) {
    throw new WhitherError("invalid-input", `${out} is not a file.`, "Give --out a file, such as run.jsonl.");
  }
  if ([...files, ...trainOn, reading.places ?? []].flat().map(idOf).includes(idOf(out))) {
    throw new WhitherError("invalid-input", `${out} is one of the input files.`, "Give another --out.");
  }
}

/** What a log already holds of the run with this header. It refuses any other run's log, and any other file. */
export async function resumable(path: string, header: Header): Promise<RunLog | undefined> {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return undefined;
  const log = await readRunLog(path).catch((error) => {
    if (!(error instanceof WhitherError)) throw error;
    throw new WhitherError("invalid-file", `${path} exists, and is not a run log that can be resumed.`, START_AGAIN);
  });
  refuseIfChanged(path, differences(identityOf(log.header), identityOf(header)));
  return log;
}

/**
 * Plans, fits, scores and summarises one run. It writes the log and nothing else.
 *
 * @example
 * const { acc1, n } = await evaluate({ files: ["visits.csv"], split: "val", topology: "markov" }, { out: "run.jsonl" });
 */
export async function evaluate(input: SettingsInput, options: EvaluateOptions = {}): Promise<Summary> {
  const { progress, cache, connect = connectModels, score = scoreCases } = options;
  const plan = await planRun(input, options.read);
  const out = plan.settings.models.mode === "dry-run" ? undefined : options.out;
  if (out !== undefined) refuseIfInput(out, plan.settings);
  const begun = out === undefined || options.overwrite ? undefined : await resumable(out, plan.header);
  const earlier = begun?.lines ?? [];
  if (begun) options.onResume?.(earlier.length, plan.cases.length);

  const models = await connect(plan.settings.models);
  const training = earlier.length < plan.cases.length ? await trainFor(plan, { cache, progress, models }) : undefined;
  const header = { ...plan.header, hashes: { ...plan.header.hashes, fitted: hashOf(training ?? null) } };
  if (begun && training) refuseIfChanged(begun.path, differences(begun.header.hashes, header.hashes, ["hashes"]));

  const log = out === undefined ? undefined : new LogWriter(out, begun?.header ?? header, earlier);
  try {
    const lines = [...earlier];
    const rest = training ? score(plan, training, { from: earlier.length, earlier, models }) : [];
    for await (const line of rest) {
      log?.write(line);
      lines.push(line);
      // The local engine never waits, so signals and messages would otherwise go unheard until the end.
      await setImmediate();
      progress?.("scoring", lines.length, plan.cases.length);
    }
    const summary = summaryOf(header, lines);
    log?.write(summary);
    return summary;
  } finally {
    log?.close();
  }
}
