import { type Command, Option } from "commander";
import { PROTOCOLS, type SettingsInput } from "../eval/settings.ts";
import { makeOutputFolder } from "../output/write.ts";
import { loadTopology } from "../workspace/load-topology.ts";
import { type ReadingFlags, readingOptions, withReadingFlags } from "./commands/import.ts";
import { type ModelFlags, modelOptionsFrom } from "./model-options.ts";
import { repeated, wholeNumber } from "./options.ts";
import { type QueueFlags, withQueueFlags } from "./queue-options.ts";

export type EvalFlags = ReadingFlags &
  ModelFlags &
  QueueFlags &
  Omit<SettingsInput, "files" | "reading" | "models" | "topology"> & {
    topology?: string;
    overwrite?: boolean;
    fits?: string;
  };

function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** The flags that `eval`, `sweep` and `search` share. */
export function withEvalFlags(command: Command, { searches = false } = {}): Command {
  const [split, topology, memory] = searches
    ? ["only val can be searched", "the starting point", "default: frozen; online cannot be searched"]
    : [
        "tune on val, and report test (default: test)",
        "which agents run",
        "default: online, which scores and then learns",
      ];
  command
    .addOption(choice("--protocol <name>", "which cases (default: every-visit)", PROTOCOLS))
    .addOption(choice("--split <part>", split, ["val", "test"]))
    .option("--topology <name|file>", `${topology} (default: full)`)
    .option("--limit <n>", "score only the first n cases", wholeNumber(1))
    .addOption(choice("--time <mode>", "the target's time (default: given)", ["given", "hidden"]))
    .addOption(choice("--history <mode>", "default: rolling; frozen under intent-poi", ["rolling", "frozen"]))
    .addOption(choice("--memory <mode>", memory, ["online", "frozen", "off"]))
    .option("--lesson-lag <n>", "lessons serve from n cases later, so n can run at once", wholeNumber(1))
    .option("--no-fit", "score the shipped weights")
    .option("--from-scratch", "fit from random weights, not from the shipped ones")
    .option("--train-on <file>", "fit on another city instead; repeat it for several files", repeated)
    .option("--fitted <workspace>", "score the models that this workspace has fitted, in place of training them")
    .option("--fits <folder>", "keep what is fitted here, for later runs to share")
    .option("--transcripts", "keep each case's steps, prompts and replies in the log, for the report to show")
    .option("--seed <n>", "the random seed (default: 1)", wholeNumber(0))
    .option("--overwrite", "start again where an earlier run would be resumed, and replace other files");
  return withQueueFlags(withReadingFlags(command));
}

export async function evalSettings(files: string[], flags: EvalFlags) {
  const { onUnsent, ...models } = modelOptionsFrom(flags, await loadTopology(flags.topology));
  if (flags.fits !== undefined) makeOutputFolder(flags.fits);
  const { protocol, split, topology, limit, time, history, memory, lessonLag } = flags;
  const { fit, fromScratch, trainOn, fitted, seed, transcripts } = flags;
  const scoring = { protocol, split, topology, limit, time, history, memory, lessonLag };
  const settings: SettingsInput = {
    files,
    reading: readingOptions(flags),
    ...scoring,
    fit,
    fromScratch,
    trainOn,
    fitted,
    seed,
    transcripts,
    models,
  };
  return { settings, onUnsent };
}
