import { formatCount } from "../../domain/wording.ts";
import { describeSummary } from "../../eval/describe.ts";
import { evaluate } from "../../eval/evaluate.ts";
import { folderCache } from "../../eval/fitting.ts";
import { ModelClients } from "../../eval/model-clients.ts";
import { type EvalFlags, evalSettings, withEvalFlags } from "../eval-options.ts";
import { printUsage, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printNote, printResult, progressBar } from "../output.ts";
import { queueFrom } from "../queue-options.ts";

export const command = withModelOptions(
  withEvalFlags(defineCommand("eval", "score a topology on files of visits, under a protocol")),
  { dryRun: true },
)
  .option("--out <file>", "the run log, in JSON Lines; the same command resumes it")
  .argument("<files...>", "files of visits; three named train, val and test are taken as filtered and split")
  .action(async (files: string[], flags: CommonOptions & EvalFlags & { out?: string }) => {
    const { settings, onUnsent } = await evalSettings(files, flags);
    const queue = await queueFrom(flags);
    const models = new ModelClients(flags.workspace, { onUnsent, budget: queue?.budget });
    const summary = await evaluate(settings, {
      connect: models.connect,
      score: queue?.score,
      out: flags.out,
      overwrite: flags.overwrite,
      cache: flags.fits === undefined ? undefined : folderCache(flags.fits),
      progress: progressBar(),
      onResume: (done, total) => printNote(`${flags.out} holds ${formatCount(done)} of ${formatCount(total)} cases.`),
    }).finally(() => {
      printUsage(flags, models.clients[0]);
      return Promise.all([models.close(), queue?.close()]);
    });
    if (!flags.dryRun) printResult(flags, summary, describeSummary);
  });
