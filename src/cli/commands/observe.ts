import type { VisitInput } from "../../core/visit.ts";
import { describeObservation } from "../describe.ts";
import { type CommonOptions, decimalNumber, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";
import { withWhither } from "../workspace.ts";

export const command = defineCommand("observe", "record a visit, and learn from the prediction if it missed")
  .requiredOption("--user <id>", "who made the visit")
  .requiredOption("--place <id>", "where")
  .requiredOption("--at <time>", "when; local time without an offset")
  .option("--lat <degrees>", "for a new place", decimalNumber)
  .option("--lon <degrees>", "for a new place", decimalNumber)
  .option("--category <text>", "for a new place")
  .option("--name <text>", "for a new place")
  .action(async (options: CommonOptions & VisitInput) => {
    const { user, place, at, lat, lon, category, name } = options;
    const visit = { user, place, at, lat, lon, category, name };
    const observation = await withWhither(options, (whither) => whither.observe(visit), { create: true });
    printResult(options, observation, describeObservation);
  });
