import { connectModels } from "../../chat/connect.ts";
import { workspaceToServe } from "../../studio/config.ts";
import { startStudio } from "../../studio/dev-server.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand, repeated, wholeNumber } from "../options.ts";
import { printNote } from "../output.ts";
import { untilStopped } from "../signals.ts";

interface Flags extends CommonOptions, ModelFlags {
  topology?: string[];
  port: number;
  browser: boolean;
}

export const command = defineCommand("studio", "Open the workspace's graphs in LangGraph Studio.")
  .option("--topology <file>", "a topology to serve beside the built-in ones; repeatable", repeated)
  .option("--port <n>", "the port on 127.0.0.1; 0 takes a free one", wholeNumber(0), 2024)
  .option("--no-browser", "do not open Studio's page");

withModelOptions(command).action(async (flags: Flags) => {
  const files = flags.topology ?? [];
  const topologies = await Promise.all(files.map((file) => loadTopology(file)));
  const models = { ...modelOptionsFrom(flags, ...topologies), streamTokens: true };
  // The dev server would only log a mistake in them, and stay up.
  await connectModels(models);
  const workspace = workspaceToServe(command.getOptionValueSource("workspace") === "default" ? "" : flags.workspace);
  const { stop, ended } = await startStudio({ ...flags, workspace, models, topologies: files });
  let wasStopped = false;
  void untilStopped(
    () => workspace ?? printNote("There is no workspace here, so Studio serves the generated city."),
  ).then(() => {
    wasStopped = true;
    stop();
  });
  const code = await ended;
  if (!wasStopped) process.exitCode = code ?? 1;
});
