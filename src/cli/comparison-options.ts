import { type Command, InvalidArgumentError, Option } from "commander";
import { type Comparison, compareRuns } from "../eval/compare.ts";
import { GROUPS, type Group, METRICS } from "../eval/metrics.ts";
import { inputsOf } from "../eval/prepared-run.ts";
import { REPORT } from "../eval/report/kind.ts";
import { type RunLog, readRunLog } from "../eval/run-log.ts";
import { LAYOUTS, type Layout } from "../eval/tables.ts";
import { checkOutput } from "../output/target.ts";
import { writeOutput } from "../output/write.ts";
import { printNote } from "./output.ts";
import { describeTranscript } from "./transcript-view.ts";

export interface ComparisonFlags {
  format?: Layout;
  paired?: typeof METRICS;
  group?: Group;
  html?: string;
  overwrite?: boolean;
}

/** Where the name is forgotten, the first log would be taken for it and overwritten. */
function pagePath(path: string): string {
  if (/\.jsonl$/i.test(path)) throw new InvalidArgumentError("That is a run log. Name the report, as in report.html.");
  return path;
}

function metricList(text: string): typeof METRICS {
  const metrics = METRICS.filter((metric) => text.split(",").includes(metric));
  if (metrics.length < new Set(text.split(",")).size) throw new InvalidArgumentError(`Choose from ${METRICS}.`);
  return metrics;
}

export const formatOption = () =>
  new Option("--format <layout>", "the table's form").choices(Object.keys(LAYOUTS)).conflicts("json");

/** The flags that `compare` and `sweep` share. */
export function withComparisonFlags(command: Command): Command {
  return command
    .addOption(formatOption())
    .option("--paired <metrics>", "whose differences to show (default: acc1,mrr20)", metricList)
    .addOption(new Option("--group <name>", "compare on these cases alone").choices(Object.keys(GROUPS)))
    .option("--html <file>", "also write a self-contained report, with plots and a browser of cases", pagePath);
}

/** Refuses a bad --html before any long work. */
export function checkReport({ html, overwrite }: ComparisonFlags, inputs: string[]): void {
  if (html !== undefined) checkOutput(html, { kind: REPORT, inputs, overwrite });
}

export async function compareFiles(paths: string[], flags: ComparisonFlags): Promise<Comparison> {
  const { group, html, paired, overwrite } = flags;
  const logs: RunLog[] = [];
  for (const path of paths) logs.push(await readRunLog(path));
  const comparison = compareRuns(logs, group);
  if (html !== undefined) {
    const { reportPage } = await import("../eval/report/page.ts");
    const inputs = [...paths, ...logs.flatMap(({ header }) => inputsOf(header))];
    const page = reportPage(comparison, logs, {
      paired,
      describeTranscript: (steps) => describeTranscript("run", steps),
    });
    await writeOutput(html, page, { kind: REPORT, inputs, overwrite });
    printNote(`Wrote ${html}. It lists users' visits, so share it as you would the data.`);
  }
  return comparison;
}
