import { Command } from "commander";
import { counted } from "../../domain/wording.ts";
import { Visits } from "../../workspace/corrections.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withHistory } from "../stored-history.ts";

const remove = defineCommand("remove", "remove one visit, with its lessons and any place that only it made")
  .requiredOption("--user <id>", "who made the visit")
  .requiredOption("--at <time>", "when it began; local time without an offset")
  .option("--place <id>", "which visit, if they have several at that time")
  .action(async (flags: CommonOptions & { user: string; at: string; place?: string }) => {
    const { user, at, place } = flags;
    const removed = await withHistory(flags, (store, history) =>
      new Visits(store, history).remove({ user, at, place }),
    );
    printResult(
      flags,
      removed,
      ({ places, lessons }) => `Removed the visit, with ${counted(lessons, "lesson")} and ${counted(places, "place")}.`,
    );
  });

export const command = new Command("visits").description("remove a visit").addCommand(remove);
