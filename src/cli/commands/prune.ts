import { WhitherError } from "../../domain/errors.ts";
import { DAY_MS } from "../../domain/time.ts";
import { counted } from "../../domain/wording.ts";
import { withStore } from "../../store/open.ts";
import { type CommonOptions, defineCommand, wholeNumber } from "../options.ts";
import { printResult } from "../output.ts";

export const command = defineCommand("prune", "remove old predictions with their checkpoints, and free the space")
  .option("--older-than <days>", "remove those made more than this many days ago", wholeNumber(0))
  .option("--keep <count>", "remove all but this many of the newest", wholeNumber(0))
  .action(async (flags: CommonOptions & { olderThan?: number; keep?: number }) => {
    const { olderThan, keep } = flags;
    if (olderThan === undefined && keep === undefined) {
      throw new WhitherError(
        "invalid-input",
        "It is not said which predictions are old.",
        "Give --older-than DAYS or --keep COUNT.",
      );
    }
    const result = await withStore(flags.workspace, async (store) => {
      const beforeMs = olderThan === undefined ? undefined : Date.now() - olderThan * DAY_MS;
      const pruned = await store.prune({ beforeMs, keep });
      await store.compact();
      return { pruned };
    });
    printResult(flags, result, ({ pruned }) => `Removed ${counted(pruned, "prediction")} with checkpoints.`);
  });
