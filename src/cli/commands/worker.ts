import { formatInstant } from "../../domain/time.ts";
import { type CommonOptions, defineCommand, repeated } from "../options.ts";
import { printNote, printResult } from "../output.ts";
import { untilStopped } from "../signals.ts";

export const command = defineCommand("worker", "do the jobs that --queue puts on a PostgreSQL workspace")
  .option(
    "--base-url <url>",
    "a server that may get OPENAI_API_KEY (default: OPENAI_BASE_URL, else OpenAI); repeatable",
    repeated,
  )
  .option("--topology <file>", "a topology with agents of your own, which jobs may then use; repeatable", repeated)
  .action(async (flags: CommonOptions & { baseUrl?: string[]; topology?: string[] }) => {
    const { OPENAI_API_KEY, OPENAI_BASE_URL } = process.env;
    const { startWorker } = await import("../../queue/worker.ts");
    const worker = await startWorker(flags.workspace, {
      topologies: flags.topology,
      apiKey: OPENAI_API_KEY?.trim() || undefined,
      baseUrls: flags.baseUrl ?? (OPENAI_BASE_URL ? [OPENAI_BASE_URL] : undefined),
      notify(message) {
        const time = formatInstant(Date.now());
        printNote(flags.json ? JSON.stringify({ time, message }) : `${time} ${message}`);
      },
    });
    await untilStopped(() =>
      printResult(flags, { pid: process.pid }, () => "Waiting for jobs. Ctrl-C stops after those in hand."),
    );
    await worker.close();
  });
