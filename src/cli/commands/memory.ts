import { Command } from "commander";
import { WhitherError } from "../../domain/errors.ts";
import { counted } from "../../domain/wording.ts";
import { exportMemory, type MemorySpace, memorySpaces } from "../../workspace/lessons.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

const describeSpace = ({ space, lessons }: MemorySpace) => `${counted(lessons, "lesson")} in ${space}`;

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
  .description("look at or export the lessons")
  .addCommand(spaces)
  .addCommand(exportCommand);
