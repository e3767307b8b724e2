import { Option } from "commander";
import { counted } from "../../domain/wording.ts";
import { METRICS, type Metric } from "../../eval/metrics.ts";
import { describeSearch } from "../../eval/search/describe.ts";
import { search } from "../../eval/search/search.ts";
import { type ComparisonFlags, formatOption } from "../comparison-options.ts";
import { evalSettings, withEvalFlags } from "../eval-options.ts";
import { dimensionsFrom, type GridFlags, gridCommand, withGridOptions } from "../grid-options.ts";
import { withModelOptions } from "../model-options.ts";
import { decimalNumber, wholeNumber } from "../options.ts";
import { printNote, printResult } from "../output.ts";

interface Flags extends GridFlags, Pick<ComparisonFlags, "format" | "html"> {
  metric?: Metric;
  maxTokens?: number;
  maxUsd?: number;
  maxMs?: number;
  predictions?: number;
}

const base = gridCommand("search", "race many topologies on validation cases, and keep the best")
  .requiredOption("--out <folder>", "where best.json, report.html and the scores go; the same command resumes")
  .addOption(new Option("--metric <name>", "what to optimise (default: acc1)").choices(METRICS))
  .option("--max-tokens <n>", "the most that a prediction may take, on average", decimalNumber)
  .option("--max-usd <dollars>", "the same in dollars, at each model's --price", decimalNumber)
  .option("--max-ms <n>", "the same in time; candidates then share no steps or replies", decimalNumber)
  .option(
    "--predictions <n>",
    "the most to score (default: a fifteenth of a sweep's, or three for each case)",
    wholeNumber(1),
  )
  .option("--html <file>", "the report (default: report.html in --out)")
  .addOption(formatOption());

export const command = withModelOptions(withEvalFlags(base, { searches: true })).action(
  async (files: string[], flags: Flags) => {
    const { metric, maxTokens: tokens, maxUsd: usd, maxMs: ms, predictions, html } = flags;
    const { settings } = await evalSettings(files, flags);
    const dimensions = await dimensionsFrom(flags);
    const goal = { metric, caps: { tokens, usd, ms }, predictions, html };
    const onRound = (candidates: number, cases: number) =>
      printNote(`Racing ${counted(candidates, "candidate")} to ${counted(cases, "case")}.`);
    const result = await withGridOptions(
      flags,
      (options) => search(settings, dimensions, { ...options, ...goal, onRound }),
      {
        // A reply that another candidate waited for would seem to take no time.
        cachesReplies: ms === undefined,
      },
    );
    printResult(flags, result, () => describeSearch(result, flags.format));
  },
);
