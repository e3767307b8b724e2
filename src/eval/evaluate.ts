import { statSync } from "node:fs";
import { WhitherError } from "../domain/errors.ts";
import { checkOutput } from "../output/target.ts";
import { type GrowingOutput, openGrowingOutput } from "../output/write.ts";
import { type FittingOptions, trainerOf } from "./fitting.ts";
import { type Connect, type ModelAccess, modelsFor } from "./model-clients.ts";
import { type DatasetReader, type Header, identityOf, inputsOf, prepareRun } from "./prepared-run.ts";
import { differences, jsonLines, RUN_LOG, type RunLog, readRunLog, type Summary, summaryOf } from "./run-log.ts";
import { isUnseen } from "./run-topology.ts";
import { localScorer } from "./scoring.ts";
import type { SettingsInput } from "./settings.ts";

export interface EvaluateOptions extends Pick<FittingOptions, "cache" | "progress"> {
  /** The run log. If it holds part of this same run, the run goes on from there. */
  out?: string;
  /** Replace whatever `out` holds. */
  overwrite?: boolean;
  /** Further files that `out` must never replace. */
  inputs?: string[];
  read?: DatasetReader;
  /** Makes the client for the models that the settings name. Give your own to add a reply cache or a shared budget. */
  connect?: Connect;
  /** Scores the cases elsewhere, as a queue's `score` does. */
  score?: typeof localScorer;
  /** False has runs that are scored together compute every step anew. It never changes a ranking. */
  share?: boolean;
  onResume?: (done: number, total: number) => void;
}

const START_AGAIN = "Give another --out, or --overwrite to replace it.";

function refuseIfChanged(path: string, changes: string[]): void {
  if (changes.length === 0) return;
  const cause = `${path} holds a different run, which cannot be resumed: ${changes.slice(0, 6).join("; ")}.`;
  throw new WhitherError("invalid-input", cause, START_AGAIN);
}

/**
 * What a log already holds of the run with this header. It refuses any other run's log. Where the user's code cannot be
 * seen, nothing shows that it is the same, so the run starts again.
 */
async function resumable(path: string, header: Header): Promise<RunLog | undefined> {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return undefined;
  const log = await readRunLog(path).catch((error) => {
    if (!(error instanceof WhitherError)) throw error;
    throw new WhitherError("invalid-file", `${path} exists, and is not a run log that can be resumed.`, START_AGAIN);
  });
  const [{ code: then, ...before }, { code: now, ...after }] = [identityOf(log.header), identityOf(header)];
  refuseIfChanged(path, differences(before, after));
  if (now.some(isUnseen)) return undefined;
  refuseIfChanged(path, String(then) === String(now) ? [] : ["the topology's code has been edited"]);
  return log;
}

interface Evaluation {
  settings: SettingsInput;
  out?: string | undefined;
}

/** Reads a run's data and its log. */
async function begin({ settings, out: given }: Evaluation, options: EvaluateOptions) {
  const { overwrite, inputs = [] } = options;
  const run = await prepareRun(settings, options.read);
  const out = run.settings.models.mode === "dry-run" ? undefined : given;
  const output = { kind: RUN_LOG, inputs: [...inputs, ...inputsOf(run)], overwrite };
  if (out !== undefined) checkOutput(out, output);
  const begun = out === undefined || overwrite ? undefined : await resumable(out, run.header);
  if (begun) options.onResume?.(begun.lines.length, run.cases.length);
  return { run, out, output, begun };
}

/**
 * Evaluates runs with the same `groupKeyOf` side by side, so that they share their steps. A run that cannot start does
 * not stop the others.
 */
export async function evaluateTogether(
  evaluations: Evaluation[],
  options: Omit<EvaluateOptions, "out">,
): Promise<PromiseSettledResult<Summary>[]> {
  const { progress, cache, share, connect, score = localScorer } = options;
  const train = trainerOf({ cache, progress });
  const logs: GrowingOutput[] = [];
  let access: ModelAccess | undefined;

  async function start(evaluation: Evaluation) {
    const { run, out, output, begun } = await begin(evaluation, options);
    const lines = begun?.lines ?? [];
    access ??= await modelsFor(run, connect);
    const trained = lines.length < run.cases.length ? await train(run, access.models) : undefined;
    const fitted = trained?.hash ?? begun?.header.hashes.fitted;
    const header = { ...run.header, hashes: { ...run.header.hashes, fitted } };
    if (begun && trained) refuseIfChanged(begun.path, differences(begun.header.hashes, header.hashes, ["hashes"]));
    // The log is replaced in one step, so a kill loses nothing and a line that one cut short is gone.
    // Transcripts can outgrow a string, so their lines follow singly.
    const [opening, later] = run.settings.transcripts ? [[], lines] : [lines, []];
    const log = out === undefined ? undefined : openGrowingOutput(out, jsonLines([header, ...opening]), output);
    if (log) logs.push(log);
    for (const line of later) log?.append(jsonLines([line]));
    return { run, header, training: trained?.training, earlier: begun?.lines ?? [], lines: [...lines], log };
  }

  try {
    const outcomes: PromiseSettledResult<Awaited<ReturnType<typeof start>>>[] = [];
    for (const evaluation of evaluations) outcomes.push(...(await Promise.allSettled([start(evaluation)])));
    const unfinished = outcomes.flatMap((outcome) => {
      const training = outcome.status === "fulfilled" && outcome.value.training;
      return training ? { ...outcome.value, training } : [];
    });
    const cases = unfinished[0]?.run.cases ?? [];
    const assignments = [...cases.keys()]
      .map((index) => ({ index, runs: [...unfinished.keys()].filter((at) => unfinished[at]!.earlier.length <= index) }))
      .filter(({ runs }) => runs.length > 0);
    for await (const [at, line] of cases.length > 0 ? score(unfinished, { ...access, share })(assignments) : []) {
      const { log, lines } = unfinished[at]!;
      log?.append(jsonLines([line]));
      // Many runs' lines are held at once, so each keeps only what a summary reads.
      lines.push({ ...line, places: line.places.slice(0, 1), learned: [], transcript: undefined });
      progress?.("scoring", line.index + 1, cases.length);
    }
    return outcomes.map((outcome) => {
      if (outcome.status === "rejected") return outcome;
      const summary = summaryOf(outcome.value.header, outcome.value.lines);
      outcome.value.log?.append(jsonLines([summary]));
      return { status: "fulfilled", value: summary };
    });
  } finally {
    for (const log of logs) log.close();
  }
}

/**
 * Prepares, fits, scores and summarises one run. It writes the log and nothing else.
 *
 * @example
 * const { acc1, n } = await evaluate({ files: ["visits.csv"], split: "val", topology: "markov" }, { out: "run.jsonl" });
 */
export async function evaluate(settings: SettingsInput, { out, ...options }: EvaluateOptions = {}): Promise<Summary> {
  const outcome = (await evaluateTogether([{ settings, out }], options))[0]!;
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
