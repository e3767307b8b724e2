import { describeComparison } from "../../eval/comparison-table.ts";
import { checkRun, inputsOf } from "../../eval/prepared-run.ts";
import { expandSweep } from "../../eval/sweep/grid.ts";
import { sweep } from "../../eval/sweep/sweep.ts";
import { sweepTable } from "../../eval/sweep/sweep-table.ts";
import { LAYOUTS } from "../../eval/tables.ts";
import { makeOutputFolder } from "../../output/write.ts";
import { type ComparisonFlags, checkReport, compareFiles, withComparisonFlags } from "../comparison-options.ts";
import { evalSettings, withEvalFlags } from "../eval-options.ts";
import { dimensionsFrom, type GridFlags, gridCommand, withGridOptions } from "../grid-options.ts";
import { withModelOptions } from "../model-options.ts";
import { printResult } from "../output.ts";

const base = gridCommand("sweep", "evaluate many settings, or a whole ablation, across the cores").requiredOption(
  "--out <folder>",
  "where the logs go; the same command resumes them",
);

export const command = withModelOptions(withComparisonFlags(withEvalFlags(base))).action(
  async (files: string[], flags: GridFlags & ComparisonFlags) => {
    const { format = "text" } = flags;
    const runs = expandSweep((await evalSettings(files, flags)).settings, await dimensionsFrom(flags));
    const inputs = [...(flags.runs ?? [])];
    for (const { settings } of runs) inputs.push(...inputsOf(await checkRun(settings)));
    makeOutputFolder(flags.out);
    checkReport(flags, inputs);
    const results = await withGridOptions(flags, (options) => sweep(runs, options));

    const sharesCases = new Set(results.map(({ summary }) => summary.cases)).size === 1;
    const isAskedFor = [flags.html, flags.group, flags.paired].some((flag) => flag !== undefined);
    const paths = results.map(({ path }) => path);
    const comparison = sharesCases || isAskedFor ? await compareFiles(paths, flags) : null;
    printResult(flags, { runs: results, comparison }, () =>
      comparison ? describeComparison(comparison, format, flags.paired) : LAYOUTS[format](sweepTable(results)),
    );
  },
);
