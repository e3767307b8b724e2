import { describeComparison } from "../../eval/comparison-table.ts";
import { type ComparisonFlags, compareFiles, withComparisonFlags } from "../comparison-options.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

export const command = withComparisonFlags(defineCommand("compare", "compare run logs, each against the first"))
  .option("--overwrite", "let --html replace a file that is not a report")
  .argument("<runs...>", "logs that `whither eval` wrote, on the same cases")
  .action(async (paths: string[], flags: CommonOptions & ComparisonFlags) => {
    const comparison = await compareFiles(paths, flags);
    printResult(flags, comparison, () => describeComparison(comparison, flags.format, flags.paired));
  });
