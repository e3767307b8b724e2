import { counted } from "../../domain/wording.ts";
import type { FitReport } from "../../fit/fit.ts";
import { type ModelFlags, modelOptionsFrom, withModelOptions } from "../model-options.ts";
import { type CommonOptions, defineCommand, wholeNumber } from "../options.ts";
import { printResult, progressBar } from "../output.ts";
import { withWhither } from "../workspace.ts";

function describeFit({ loss, weights, trainedOn, heldOut, lessons, reach, blend, stays }: FitReport): string {
  const comparison = loss
    ? `Trained on ${counted(trainedOn, "visit")}. Loss on the last ${heldOut}: ${loss.adapted.toFixed(3)} adapted, ${loss.shipped.toFixed(3)} shipped.`
    : "There are too few visits to compare two models on.";
  return [
    comparison,
    `Kept the ${weights} weights, and drew ${counted(lessons, "lesson")} from misses among the last ${counted(heldOut, "visit")}.`,
    ...(stays
      ? [
          `${stays.kept ? "Learned" : "Found nothing to learn of"} what the ends of stays mean from ${counted(stays.moves, "move")}. Loss on the last fifth: ${stays.loss.fitted.toFixed(3)} fitted, ${stays.loss.unfitted.toFixed(3)} unfitted.`,
        ]
      : []),
    ...(blend
      ? [
          `Over ${counted(blend.trials, "close call")}, the opinion of ${blend.model} earned a weight of ${blend.weight}.`,
        ]
      : []),
    `This applies to queries after ${reach}.`,
  ].join("\n");
}

export const command = defineCommand("fit", "adapt the local engine to the workspace, and learn from its past misses")
  .option("--until <time>", "read only the visits before this time")
  .option("--seed <n>", "the random seed", wholeNumber(0))
  .action(async (options: CommonOptions & ModelFlags & { until?: string; seed?: number }) => {
    const { until, seed } = options;
    const report = await withWhither(options, (whither) => whither.fit({ until, seed, progress: progressBar() }), {
      models: modelOptionsFrom(options),
    });
    printResult(options, report, describeFit);
  });

withModelOptions(command);
