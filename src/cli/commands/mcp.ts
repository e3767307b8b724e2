import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { mcpServer } from "../../mcp/server.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import type { Whither } from "../../workspace/whither.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand } from "../options.ts";
import { printNote } from "../output.ts";
import { withWhither } from "../workspace.ts";

interface Flags extends CommonOptions, ModelFlags {
  user: string;
  allowWrites?: boolean;
  topology?: string;
}

export const command = defineCommand("mcp", "serve one user's predictions to an assistant, by MCP on stdio")
  .requiredOption("--user <id>", "the one person whom the tools are about")
  .option("--allow-writes", "let the assistant record visits")
  .option("--topology <name|file>", "which agents run (default: full)")
  .action(async (flags: Flags) => {
    const { user, allowWrites } = flags;
    const topology = await loadTopology(flags.topology);
    async function serve(whither: Whither) {
      if (!(await whither.store.hasUser(user))) printNote(`The workspace has no visits by "${user}" yet.`);
      await mcpServer(whither, { user, allowWrites, topology }).connect(new StdioServerTransport());
      // Nothing is left to do once the client has closed stdin and its last call has been answered.
      await once(process, "beforeExit");
    }
    await withWhither(flags, serve, { models: modelOptionsFrom(flags, topology) });
  });

withModelOptions(command);
