import { type Command, Option } from "commander";
import { checkSettings } from "../../server/serve.ts";
import { type ServerSettings, serverSettingsSchema } from "../../server/settings.ts";
import { isPostgres } from "../../store/open.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, decimalNumber, defineCommand, mayCreate, repeated, wholeNumber } from "../options.ts";
import { serveUntilStopped } from "../serving.ts";
import { withWhither } from "../workspace.ts";

const usual = serverSettingsSchema.parse({});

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
  .option("--max-in-flight <n>", "answer 429 past this many requests at a time", wholeNumber(1), usual.maxInFlight)
  .option("--keep-days <n>", "remove predictions and checkpoints older than this", decimalNumber, usual.keepDays)
  .option("--keep-predictions <n>", "and all but the newest so many", wholeNumber(1), usual.keepPredictions)
  .option("--tiles <url>", "draw map tiles from https://…/{z}/{x}/{y}.png; that server sees which areas are viewed")
  .option("--tiles-credit <text>", "the credit that the tile server asks for")
  .action(async (options: CommonOptions & ModelFlags & Partial<ServerSettings> & { topology?: string[] }) => {
    const settings = checkSettings(options);
    const topologies = await Promise.all((options.topology ?? []).map((choice) => loadTopology(choice)));
    const models = { ...modelOptionsFrom(options, topologies[0]), streamTokens: true };
    const isNamed = command.getOptionValueSource("workspace") !== "default" && !isPostgres(options.workspace);
    const page = { workspace: isNamed ? options.workspace : undefined };
    const serving = { ...settings, topologies, page, json: options.json };
    await withWhither(options, (whither) => serveUntilStopped(whither, serving), {
      create: mayCreate(options.workspace),
      models,
    });
  });

withModelOptions(command);
