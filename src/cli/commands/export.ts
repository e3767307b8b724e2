import { pipeline } from "node:stream/promises";
import { Argument, Option } from "commander";
import { EXPORT_FORMATS, type ExportOptions, exportPredictions, exportVisits } from "../../export/export.ts";
import { writePrivateFile } from "../../export/private-file.ts";
import { withStore } from "../../store/open.ts";
import { type CommonOptions, defineCommand } from "../options.ts";

const EXPORTS = { visits: exportVisits, predictions: exportPredictions };

export const command = defineCommand("export", "write out the visits, or the stored predictions")
  .addArgument(new Argument("[what]").choices(Object.keys(EXPORTS)).default("visits"))
  .addOption(new Option("--format <format>", "by default, the ending of --out, else csv").choices(EXPORT_FORMATS))
  .option("--user <id>", "only this user's")
  .option("--out <file>", "write to a file that only you can read, and not to stdout")
  .action((what: keyof typeof EXPORTS, flags: CommonOptions & ExportOptions & { out?: string }) =>
    withStore(flags.workspace, (store) => {
      const { out, user, json } = flags;
      const byEnding = EXPORT_FORMATS.find((ending) => out?.toLowerCase().endsWith(`.${ending}`));
      const text = EXPORTS[what](store, { user, format: flags.format ?? byEnding ?? (json ? "jsonl" : "csv") });
      return out ? writePrivateFile(out, text) : pipeline(text, process.stdout);
    }),
  );
