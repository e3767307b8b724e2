import { type Command, Option } from "commander";
import { namesChatModel } from "../../../graphs/outline.ts";
import { namesModel } from "../../chat/connect.ts";
import { roomForProcesses } from "../../runtime/cores.ts";
import { checkSettings } from "../../server/serve.ts";
import { type ServerSettings, serverSettingsSchema } from "../../server/settings.ts";
import { isPostgres } from "../../store/open.ts";
import { IN_MEMORY } from "../../store/sqlite.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, decimalNumber, defineCommand, mayCreate, repeated, wholeNumber } from "../options.ts";
import { serveUntilStopped } from "../serving.ts";
import { withWhither } from "../workspace.ts";

const usual = serverSettingsSchema.parse({});
/** Each has caches of its own, and they take turns to write, so more are for those who ask. */
const USUAL_PROCESSES = 2;
const PROCESS_BYTES = 2 ** 30;

export const command: Command = defineCommand("serve", "serve the HTTP API, and a live map of the agents at work")
  .option("--host <host>", "the address to listen on; any but loopback needs --token", usual.host)
  .option("--port <n>", "0 takes a free one", wholeNumber(0), usual.port)
  .addOption(
    new Option("--token <secret>", "the bearer token (default: one kept in the workspace)").env("WHITHER_TOKEN"),
  )
  .option("--no-token", "let every account on this machine read and change the workspace")
  .option("--allow-host <name>", "a further name that clients reach the server by (repeatable)", repeated)
  .option("--allow-origin <origin>", "a site whose pages may call the API (repeatable)", repeated)
  .option("--topology <name|file>", "also serve this topology; the first is the default (repeatable)", repeated)
  .option(
    "--processes <n>",
    "how many share the port (default: 2, or 1 with a model or --max-in-flight)",
    wholeNumber(1),
  )
  .option("--max-in-flight <n>", "a process answers 429 past this many requests", wholeNumber(1), usual.maxInFlight)
  .option("--keep-days <n>", "remove the server's own runs when older than this", decimalNumber, usual.keepDays)
  .option("--keep-predictions <n>", "and all but the newest so many", wholeNumber(1), usual.keepPredictions)
  .option("--tiles <url>", "draw map tiles from https://…/{z}/{x}/{y}.png; that server sees which areas are viewed")
  .option("--tiles-credit <text>", "the credit that the tile server asks for")
  .action(
    async (
      options: CommonOptions & ModelFlags & Partial<ServerSettings> & { topology?: string[]; processes?: number },
    ) => {
      const settings = checkSettings(options);
      const topologies = await Promise.all((options.topology ?? []).map((choice) => loadTopology(choice)));
      const models = { ...modelOptionsFrom(options, ...topologies), streamTokens: true };
      const isNamed = command.getOptionValueSource("workspace") !== "default" && !isPostgres(options.workspace);
      const page = { workspace: isNamed ? options.workspace : undefined };
      // A budget, or a limit on requests, is counted by each process for itself.
      const countsAlone =
        namesModel(models) ||
        topologies.some(namesChatModel) ||
        command.getOptionValueSource("maxInFlight") !== "default";
      const usualProcesses = countsAlone ? 1 : Math.min(USUAL_PROCESSES, roomForProcesses(PROCESS_BYTES));
      const processes = options.workspace === IN_MEMORY ? 1 : (options.processes ?? usualProcesses);
      const serving = { ...settings, topologies, page, processes, json: options.json };
      await withWhither(options, (whither) => serveUntilStopped(whither, serving), {
        create: mayCreate(options.workspace),
        models,
      });
    },
  );

withModelOptions(command);
