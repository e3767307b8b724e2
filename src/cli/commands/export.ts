import { pipeline } from "node:stream/promises";
import { Argument, Option } from "commander";
import { EXPORT_FORMATS, type ExportOptions, exportPredictions, exportVisits } from "../../export/export.ts";
import { PREDICTIONS_EXPORT, VISITS_EXPORT } from "../../export/kinds.ts";
import { writeOutput } from "../../output/write.ts";
import { withStore } from "../../store/open.ts";
import { type CommonOptions, defineCommand } from "../options.ts";

const EXPORTS = {
  visits: { read: exportVisits, kind: VISITS_EXPORT },
  predictions: { read: exportPredictions, kind: PREDICTIONS_EXPORT },
};

export const command = defineCommand("export", "write out the visits, or the stored predictions")
  .addArgument(new Argument("[what]").choices(Object.keys(EXPORTS)).default("visits"))
  .addOption(new Option("--format <format>", "by default, the ending of --out, else csv").choices(EXPORT_FORMATS))
  .option("--user <id>", "only this user's")
  .option("--out <file>", "write to a file that only you can read, and not to stdout")
  .option("--overwrite", "replace a file that is not an earlier export")
  .action((what: keyof typeof EXPORTS, flags: CommonOptions & ExportOptions & { out?: string; overwrite?: boolean }) =>
    withStore(
      flags.workspace,
      (store) => {
        const { out, user, json, overwrite } = flags;
        const { read, kind } = EXPORTS[what];
        const byEnding = EXPORT_FORMATS.find((ending) => out?.toLowerCase().endsWith(`.${ending}`));
        const text = read(store, { user, format: flags.format ?? byEnding ?? (json ? "jsonl" : "csv") });
        return out === undefined ? pipeline(text, process.stdout) : writeOutput(out, text, { kind, overwrite });
      },
      { readOnly: true },
    ),
  );
