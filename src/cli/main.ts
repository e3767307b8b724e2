#!/usr/bin/env node
import { Command } from "commander";
import { WhitherError } from "../domain/errors.ts";
import { versionOf } from "../runtime/package-files.ts";
import { printNote } from "./output.ts";

/** Only the command that was asked for is loaded, which keeps start-up short. */
const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  demo: () => import("./commands/demo.ts"),
  import: () => import("./commands/import.ts"),
  imports: () => import("./commands/imports.ts"),
  visits: () => import("./commands/visits.ts"),
  places: () => import("./commands/places.ts"),
  status: () => import("./commands/status.ts"),
  fit: () => import("./commands/fit.ts"),
  predict: () => import("./commands/predict.ts"),
  trace: () => import("./commands/trace.ts"),
  observe: () => import("./commands/observe.ts"),
  forecast: () => import("./commands/forecast.ts"),
  eval: () => import("./commands/eval.ts"),
  compare: () => import("./commands/compare.ts"),
  sweep: () => import("./commands/sweep.ts"),
  search: () => import("./commands/search.ts"),
  topologies: () => import("./commands/topologies.ts"),
  sid: () => import("./commands/sid.ts"),
  memory: () => import("./commands/memory.ts"),
  data: () => import("./commands/data.ts"),
  export: () => import("./commands/export.ts"),
  forget: () => import("./commands/forget.ts"),
  prune: () => import("./commands/prune.ts"),
  copy: () => import("./commands/copy.ts"),
  serve: () => import("./commands/serve.ts"),
  studio: () => import("./commands/studio.ts"),
  mcp: () => import("./commands/mcp.ts"),
  worker: () => import("./commands/worker.ts"),
};

// A reader that has seen enough, such as `head`, is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0);
});

const program = new Command("whither")
  .version(versionOf("whither"))
  .description("Predicts where a person goes next from their past visits, says why, and learns from its misses.");
const asked = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of asked.length > 0 ? asked : Object.entries(COMMANDS)) {
  program.addCommand((await load()).command);
}

try {
  await program.parseAsync();
} catch (error) {
  // The operating system's refusals name their cause and file. Anything else is our fault, and keeps its stack.
  if (!(error instanceof WhitherError || (error instanceof Error && "syscall" in error))) throw error;
  printNote(`whither: ${error.message}`, "red");
  process.exitCode = 1;
}
