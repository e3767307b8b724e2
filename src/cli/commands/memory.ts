import { Command, Option } from "commander";
import { recalledLessonSchema } from "../../domain/decisions.ts";
import { WhitherError } from "../../domain/errors.ts";
import { counted } from "../../domain/wording.ts";
import { exportMemory, type MemorySpace, memorySpaces } from "../../workspace/lessons.ts";
import type { LessonFilter, ListedLesson } from "../../workspace/memory.ts";
import type { Whither } from "../../workspace/whither.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand, wholeNumber } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

const describeSpace = ({ space, lessons }: MemorySpace) => `${counted(lessons, "lesson")} in ${space}`;

interface Choosing extends CommonOptions, LessonFilter {
  user?: string;
  top?: number;
}

function printLessons(options: Choosing, lessons: ListedLesson[]): void {
  const none = options.user === undefined ? "No shared lessons. Give --user for a person's own." : "No lessons.";
  const describe = ({ id, level, at, text }: ListedLesson) =>
    `${id}  ${level.padEnd(8)}  ${at ? `${at}  ` : ""}${text}`;
  printResult(options, lessons, (all) => all.map(describe).join("\n") || none);
}

const choosing = (name: string, summary: string, top: string) =>
  defineCommand(name, summary)
    .option("--user <id>", "lessons from this user's visits (default: the shared lessons alone)")
    .addOption(new Option("--level <level>", "only this kind").choices(recalledLessonSchema.shape.level.options))
    .option("--top <k>", `how many (default: ${top})`, wholeNumber(1));

const list = choosing("list", "list lessons, the latest first", "all").action(async (options: Choosing) => {
  const { user, level, top } = options;
  printLessons(options, (await withWhither(options, ({ memory }) => memory.list({ user, level }))).slice(0, top));
});

const search = choosing("search", "find lessons by their words, or with an embedding model by meaning", "10")
  .argument("<words...>")
  .action(async (words: string[], options: Choosing & ModelFlags) => {
    const { user, level, top: count } = options;
    const find = ({ memory }: Whither) => memory.search(words.join(" "), { user, level, count });
    printLessons(options, await withWhither(options, find, { models: modelOptionsFrom(options) }));
  });
withModelOptions(search);

const remove = defineCommand("remove", "remove a lesson")
  .argument("<id>", "from memory list")
  .option("--user <id>", "refuse unless the lesson is from this user's visits")
  .action(async (id: string, options: Choosing) => {
    const removed = await withWhither(options, ({ memory }) => memory.remove(id, { user: options.user }));
    printResult(options, removed, () => "Removed.");
  });

const spaces = defineCommand("spaces", "count the lessons in each vector space").action(
  async (options: CommonOptions) => {
    printResult(
      options,
      await withWhither(options, memorySpaces),
      (all) => all.map(describeSpace).join("\n") || "No lessons.",
    );
  },
);

const exportCommand = defineCommand("export", "write a folder that LangChain's HNSWLib.load opens")
  .argument("[folder]", "a new or empty folder, or an earlier export")
  .option("--out <folder>", "the same, as an option")
  .option("--space <name>", "which vector space (default: the largest)")
  .option("--overwrite", "replace a folder that is not an earlier export")
  .action(
    async (
      argument: string | undefined,
      options: CommonOptions & { out?: string; space?: string; overwrite?: boolean },
    ) => {
      const folder = argument ?? options.out;
      if (!folder)
        throw new WhitherError(
          "invalid-input",
          "No folder was named.",
          "Give one, as in: whither memory export lessons",
        );
      const result = await withWhither(options, (whither) => exportMemory(whither, folder, options.space, options));
      printResult(options, { folder, ...result }, ({ others }) =>
        [
          `Wrote ${describeSpace(result)} to ${folder}.`,
          ...others.map(
            (other) => `Left out, since spaces never mix: ${describeSpace(other)}. Export them with --space.`,
          ),
        ].join("\n"),
      );
    },
  );

export const command = new Command("memory")
  .description("see, correct or export the lessons")
  .addCommand(list)
  .addCommand(search)
  .addCommand(remove)
  .addCommand(spaces)
  .addCommand(exportCommand);
