import { copyWorkspace } from "../../store/copy.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { describeStatus } from "./status.ts";

export const command = defineCommand("copy", "copy a workspace to a new folder or PostgreSQL database")
  .usage("[options] [from] <to>")
  .argument("<from>", "a folder or a postgres:// URL; given alone, it is the target and --workspace is the source")
  .argument("[to]", "a new folder, or a postgres:// URL that holds no workspace data")
  .action(async (first: string, second: string | undefined, flags: CommonOptions) => {
    const [from, to] = second === undefined ? [flags.workspace, first] : [first, second];
    printResult(flags, await copyWorkspace(from, to), describeStatus);
  });
