import { readFile } from "node:fs/promises";
import type { Command } from "commander";
import { tokenBudget } from "../chat/budget.ts";
import { messageOf, parseInput, WhitherError } from "../domain/errors.ts";
import { ModelClients } from "../eval/model-clients.ts";
import { type Dimension, dimensionSchema } from "../eval/sweep/grid.ts";
import { PRESETS } from "../eval/sweep/presets.ts";
import type { SweepOptions } from "../eval/sweep/sweep.ts";
import { dimensionOf } from "../eval/sweep/vary.ts";
import type { EvalFlags } from "./eval-options.ts";
import { printUsage } from "./model-options.ts";
import { type CommonOptions, defineCommand, repeated, wholeNumber } from "./options.ts";
import { progressBar } from "./output.ts";
import { queueFrom } from "./queue-options.ts";

export interface GridFlags extends CommonOptions, EvalFlags {
  out: string;
  runs?: string[];
  vary?: string[];
  jobs?: number;
  share?: boolean;
}

const PRESET_NAMES = Object.keys(PRESETS).join(", ");

/** A command with the flags that `sweep` and `search` share. */
export function gridCommand(name: string, description: string): Command {
  return defineCommand(name, description)
    .argument("[files...]", "files of visits, for the runs that name none of their own")
    .option("--runs <name|file>", `a JSON list of runs, or ${PRESET_NAMES}; repeatable`, repeated)
    .option(
      "--vary <key=a,b>",
      'a setting or a part of the topology, as in peers.count=0,5 or steps.profiler=in,out; a value may be JSON, as in "a, b"; repeatable',
      repeated,
    )
    .option(
      "--jobs <n>",
      "processes at once (default: one for each core); with --queue, runs at once (4)",
      wholeNumber(1),
    )
    .option("--no-share", "compute every step anew in each run, so that all its cases are timed");
}

async function listOfRuns(name: string): Promise<Dimension> {
  if (Object.hasOwn(PRESETS, name)) return PRESETS[name]!;
  const content = await readFile(name)
    .then((bytes) => JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)))
    .catch((error) => {
      const cause = `The runs in "${name}" could not be read: ${messageOf(error)}.`;
      throw new WhitherError("invalid-file", cause, `Give a JSON file, or one of ${PRESET_NAMES}.`);
    });
  return parseInput(dimensionSchema, content, name, "invalid-file");
}

export async function dimensionsFrom({ runs = [], vary = [] }: GridFlags): Promise<Dimension[]> {
  return [...(await Promise.all(runs.map(listOfRuns))), ...vary.map(dimensionOf)];
}

/** Opens the queue and the models that the flags name, with one budget for all runs, and says what was spent. */
export async function withGridOptions<T>(
  flags: GridFlags,
  work: (options: SweepOptions) => Promise<T>,
  { cachesReplies = true } = {},
): Promise<T> {
  const { out, fits, jobs, overwrite, share, budget, runs: inputs } = flags;
  const queue = await queueFrom(flags);
  const shared = queue?.budget ?? (budget === undefined ? undefined : tokenBudget(budget));
  const models = new ModelClients(cachesReplies ? flags.workspace : null, { budget: shared });
  const scoring = { connect: models.connect, score: queue?.score, progress: progressBar() };
  return work({ out, fits, jobs, overwrite, share, inputs, ...scoring }).finally(() => {
    for (const client of models.clients) printUsage(flags, client);
    return Promise.all([models.close(), queue?.close()]);
  });
}
