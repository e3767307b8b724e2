import type { VisitInput } from "../../domain/visit.ts";
import { loadTopology } from "../../workspace/load-topology.ts";
import { describeObservation } from "../describe.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, decimalNumber, defineCommand, mayCreate } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

export const command = defineCommand("observe", "record a visit, and learn from the prediction if it missed")
  .requiredOption("--user <id>", "who made the visit")
  .requiredOption("--place <id>", "where")
  .requiredOption("--at <time>", "when; local time without an offset")
  .option("--until <time>", "when they left")
  .option("--note <text>", 'what they said of it beforehand, such as "leg day"; it is not stored on the visit')
  .option("--lat <degrees>", "for a new place", decimalNumber)
  .option("--lon <degrees>", "for a new place", decimalNumber)
  .option("--category <text>", "for a new place")
  .option("--name <text>", "for a new place")
  .option("--topology <name|file>", "how to predict and reflect (default: that of the prediction made, else full)")
  .action(async (options: CommonOptions & ModelFlags & VisitInput & { topology?: string }) => {
    const { user, place, at, until, note, lat, lon, category, name } = options;
    const visit = { user, place, at, until, note, lat, lon, category, name };
    const topology = options.topology === undefined ? undefined : await loadTopology(options.topology);
    const opening = { create: mayCreate(options.workspace), models: modelOptionsFrom(options, topology) };
    const observation = await withWhither(options, (whither) => whither.observe(visit, { topology }), opening);
    printResult(options, observation, describeObservation);
  });

withModelOptions(command);
