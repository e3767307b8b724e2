import { counted } from "../../domain/wording.ts";
import { withStore } from "../../store/open.ts";
import type { Forgotten } from "../../store/store.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

function describe(forgotten: Forgotten): string {
  const { user, visits, places, lessons, predictions, replies, fitted, finishedEarlier, beyondReach } = forgotten;
  const isEmpty = visits + lessons + predictions + replies + fitted.length === 0;
  if (isEmpty && !finishedEarlier) {
    return `The workspace holds nothing about "${user}". Ids are matched exactly: check the spelling.`;
  }
  const removed = [
    counted(visits, "visit"),
    `${counted(places, "place")} that nobody else visited`,
    counted(lessons, "lesson"),
    `${counted(predictions, "prediction")} with checkpoints`,
    counted(replies, "cached model response"),
  ];
  return [
    ...(finishedEarlier
      ? ["Finished an earlier forget that was cut short: what it deleted is now gone from the disk."]
      : []),
    isEmpty ? `The workspace holds nothing about "${user}" now.` : `Forgot "${user}": ${removed.join(", ")}.`,
    ...(forgotten.studioThreads ? ["Studio's threads were deleted."] : []),
    ...fitted.map((kind) => `The fitted "${kind}" model named them and was removed. Train it again if you use it.`),
    "Beyond its reach:",
    ...beyondReach.map((where) => `  ${where}`),
  ].join("\n");
}

export const command = defineCommand("forget", "remove a person from the workspace, down to the bytes on disk")
  .requiredOption("--user <id>", "whom to forget")
  .action(async (flags: CommonOptions & { user: string }) => {
    printResult(flags, await withStore(flags.workspace, (store) => store.forget(flags.user)), describe);
  });
