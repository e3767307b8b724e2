import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { describeTranscript } from "../transcript-view.ts";
import { withWhither } from "../workspace.ts";

export const command = defineCommand("trace", "Show what each step of a stored run read, asked and decided.")
  .argument("<id>", "the run's id, as predict gives it")
  .action(async (id: string, options: CommonOptions) => {
    const [{ user, topology }, transcript] = await withWhither(options, ({ runs }) =>
      Promise.all([runs.record(id), runs.transcript(id)]),
    );
    const title = `Run ${id} for user ${user} (topology ${topology})`;
    printResult(options, transcript, () =>
      transcript.length > 0 ? describeTranscript(title, transcript) : `${title} was stored without a transcript.`,
    );
  });
