import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { counted, formatCount, formatPercent } from "../../domain/wording.ts";
import { writeOutput } from "../../output/write.ts";
import { type SidOptionsInput, sidOptionsSchema, WINDOW } from "../../sid/options.ts";
import { findSemanticIds, type SidReport, type SidRow, trainSemanticIds } from "../../workspace/sid.ts";
import { type SidExportOptions, TUNING_SET, tuningSetOf, tuningText } from "../../workspace/sid-export.ts";
import { type CommonOptions, decimalNumber, defineCommand, wholeNumber } from "../options.ts";
import { printResult, progressBar } from "../output.ts";
import { withWhither } from "../workspace.ts";

const DEFAULTS = sidOptionsSchema.parse({});

function describeReport({ places, codebook, unique, collisions, levels, notes, reach, generator }: SidReport): string {
  const lines = levels.map(({ used, purity, shuffledPurity }, level) => {
    const pure = purity && `; category purity ${formatPercent(purity)} (${formatPercent(shuffledPurity!)} if shuffled)`;
    return `  Level ${level + 1}: ${used} of ${codebook} codes used${pure ?? ""}`;
  });
  return [
    `${counted(places, "place")} have ${formatCount(unique)} distinct codes, with ${counted(collisions, "collision")} told apart by a suffix.`,
    ...lines,
    ...notes.map((note) => `Note: ${note}`),
    `The ids${generator ? " and the generator" : ""} apply to queries after ${reach}.`,
  ].join("\n");
}

function describeRows(rows: SidRow[]): string {
  const lines = rows.map(({ id, place, name, category, later }) =>
    [id.padEnd(26), place, name, category, later && "(added after training)"].filter(Boolean).join("  "),
  );
  return lines.join("\n") || "No place has such an id.";
}

export const command = defineCommand("sid", "train, look up and export semantic ids (GNPR-SID)").configureHelp({
  showGlobalOptions: true,
});
const common = () => command.opts<CommonOptions>();

const train: Command = command
  .command("train")
  .description("give every place a semantic id, and train the generator that predicts them")
  .option("--until <time>", "read only the visits before this time")
  .option("--codebook <n>", "codes a level (default: 32, or 64 above 6,000 places)", wholeNumber(2));
for (const loss of ["reconstruction", "quantisation", "diversity"] as const) {
  train.option(`--${loss} <weight>`, `the weight of the ${loss} loss; 0 leaves it out`, decimalNumber, DEFAULTS[loss]);
}
train
  .addOption(
    new Option("--ids <kind>", "random ids are the ablation").choices(["semantic", "random"]).default("semantic"),
  )
  .option("--id-epochs <n>", "passes over the places", wholeNumber(1), DEFAULTS.idEpochs)
  .option("--epochs <n>", "passes of the generator over the visits", wholeNumber(1), DEFAULTS.epochs)
  .option("--blanks <share>", "the share of fill-in-the-blank examples", decimalNumber, DEFAULTS.blanks)
  .option("--no-crop", "learn only from the end of each history")
  .option("--no-time", "hide every time from the generator and the prompts")
  .option("--no-generator", "train the ids alone, which is all that a fine-tuned model needs")
  .option("--seed <n>", "the random seed", wholeNumber(0), DEFAULTS.seed)
  .action(async (options: SidOptionsInput & { until?: string }) => {
    const progress = progressBar();
    const report = await withWhither(common(), (whither) => trainSemanticIds(whither, { ...options, progress }));
    printResult(common(), report, describeReport);
  });

command
  .command("show")
  .description("list ids: all of them, one place's, or those under a prefix")
  .option("--place <id>", "a place, as it was imported")
  .option("--prefix <codes>", 'the start of an id, such as "a_15 b_2"')
  .action(async (options: { place?: string; prefix?: string }) => {
    printResult(common(), await withWhither(common(), (whither) => findSemanticIds(whither, options)), describeRows);
  });

command
  .command("export")
  .description("write the fine-tuning set for a chat model")
  .addOption(
    new Option("--format <name>", "OpenAI chat JSONL or Alpaca JSON").choices(["openai", "alpaca"]).default("openai"),
  )
  .option("--out <file>", "where to write it (default: stdout)")
  .option("--history <n>", "visits in each prompt", wholeNumber(1), WINDOW)
  .option("--crops <n>", "how often each history is cropped, a visit further back each time", wholeNumber(1), 1)
  .option("--overwrite", "replace a file that is not an earlier fine-tuning set")
  .action(
    ({
      out,
      overwrite,
      ...options
    }: SidExportOptions & { out?: string; overwrite?: boolean; format: "openai" | "alpaca" }) =>
      withWhither(common(), async (whither) => {
        const { format, ...shape } = options;
        const { size, examples } = await tuningSetOf(whither, shape);
        const text = tuningText(examples, format);
        if (out === undefined) return pipeline(text, process.stdout, { end: false });
        await writeOutput(out, text, { kind: TUNING_SET, overwrite });
        printResult(common(), { examples: size, format, out }, () => `Wrote ${counted(size, "example")} to ${out}.`);
      }),
  );
