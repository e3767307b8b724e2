import { readFile } from "node:fs/promises";
import { tokenBudget } from "../../chat/budget.ts";
import { messageOf, parseInput, WhitherError } from "../../domain/errors.ts";
import { describeComparison } from "../../eval/comparison-table.ts";
import { ModelLine } from "../../eval/model-line.ts";
import { type Dimension, dimensionOf, dimensionSchema, expandSweep } from "../../eval/sweep/grid.ts";
import { PRESETS } from "../../eval/sweep/presets.ts";
import { sweep } from "../../eval/sweep/sweep.ts";
import { sweepTable } from "../../eval/sweep/sweep-table.ts";
import { LAYOUTS } from "../../eval/tables.ts";
import { type ComparisonFlags, compareFiles, withComparisonFlags } from "../comparison-options.ts";
import { type EvalFlags, evalSettings, withEvalFlags } from "../eval-options.ts";
import { printUsage, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand, repeated, wholeNumber } from "../options.ts";
import { printResult, progressBar } from "../output.ts";
import { queueFrom } from "../queue-options.ts";

interface Flags extends CommonOptions, EvalFlags, ComparisonFlags {
  out: string;
  runs?: string[];
  vary?: string[];
  jobs?: number;
}

const PRESET_NAMES = Object.keys(PRESETS).join(", ");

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

const base = defineCommand("sweep", "evaluate many settings, or a whole ablation, across the cores")
  .argument("[files...]", "files of visits, for the runs that name none of their own")
  .requiredOption("--out <folder>", "where the logs go; the same command resumes them")
  .option("--runs <name|file>", `a JSON list of runs, or ${PRESET_NAMES}; repeatable`, repeated)
  .option("--vary <key=a,b>", "a setting or a topology's option, as in peers.count=0,5; repeatable", repeated)
  .option(
    "--jobs <n>",
    "processes at once (default: one for each core); with --queue, runs at once (4)",
    wholeNumber(1),
  );

export const command = withModelOptions(withComparisonFlags(withEvalFlags(base))).action(
  async (files: string[], flags: Flags) => {
    const { runs = [], vary = [], out, fits, jobs, overwrite, budget, format = "text" } = flags;
    const dimensions = [...(await Promise.all(runs.map(listOfRuns))), ...vary.map(dimensionOf)];
    const planned = expandSweep((await evalSettings(files, flags)).settings, dimensions);
    const queue = await queueFrom(flags);
    const shared = queue?.budget ?? (budget === undefined ? undefined : tokenBudget(budget));
    const line = new ModelLine(flags.workspace, { budget: shared });
    const options = { out, fits, jobs, overwrite, connect: line.connect, score: queue?.score, progress: progressBar() };
    const results = await sweep(planned, options).finally(() => {
      for (const models of line.clients) printUsage(flags, models);
      return Promise.all([line.close(), queue?.close()]);
    });

    const sharesCases = new Set(results.map(({ summary }) => summary.cases)).size === 1;
    const isAskedFor = [flags.html, flags.group, flags.paired].some((flag) => flag !== undefined);
    const comparison =
      sharesCases || isAskedFor
        ? await compareFiles(
            results.map(({ path }) => path),
            flags,
          )
        : null;
    printResult(flags, { runs: results, comparison }, () =>
      comparison ? describeComparison(comparison, format, flags.paired) : LAYOUTS[format](sweepTable(results)),
    );
  },
);
