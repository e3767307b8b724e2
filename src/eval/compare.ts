import { WhitherError } from "../domain/errors.ts";
import { counted, formatCount } from "../domain/wording.ts";
import type { CaseLine } from "./case-line.ts";
import { clusteredMean, clustersOf, type Estimate } from "./intervals.ts";
import { GROUPS, type Group, gainOf, METRICS, type Metric } from "./metrics.ts";
import type { Header } from "./prepared-run.ts";
import { differences, type RunLog, type Summary, summaryOf } from "./run-log.ts";
import { answeringModels } from "./settings.ts";

export interface ComparedRun {
  name: string;
  path: string;
  scores: Record<Metric, Estimate>;
  /** This run less the first, case by case. Null for the first. */
  differences: Record<Metric, Estimate> | null;
  summary: Summary;
}

export interface Comparison {
  protocol: string;
  split: string;
  group: Group | null;
  n: number;
  clusters: number;
  clusteredBy: "user" | "day";
  runs: ComparedRun[];
}

const caseKey = ({ user, at, actual }: CaseLine) => JSON.stringify([user, at, actual]);

function checkFinished({ path, header, lines }: RunLog): void {
  if (lines.length === header.n) return;
  const cause = `${path} holds ${formatCount(lines.length)} of its ${counted(header.n, "case")}.`;
  throw new WhitherError("invalid-file", cause, "Run its `whither eval` command again to finish it.");
}

function onlyIn(log: RunLog, other: RunLog): string {
  const shared = new Set(other.lines.map(caseKey));
  const own = log.lines.filter((line) => !shared.has(caseKey(line)));
  const example = own[0] ? ` (the first: user ${own[0].user} at ${own[0].at})` : "";
  return `${formatCount(own.length)} of the ${formatCount(log.lines.length)} in ${log.path} are not in the other${example}`;
}

function checkSameCases(first: RunLog, other: RunLog): void {
  const isSame = (line: CaseLine, at: number) => caseKey(line) === caseKey(other.lines[at]!);
  if (first.lines.length === other.lines.length && first.lines.every(isSame)) return;
  const choiceOf = ({ header: { settings, hashes } }: RunLog) => {
    const { protocol, split, limit, seed } = settings;
    return { protocol, split, limit, seed, "the data's hash": hashes.data };
  };
  const reasons = differences(choiceOf(first), choiceOf(other)).join("; ") || "their settings agree";
  throw new WhitherError(
    "invalid-input",
    `The runs are on different cases: ${onlyIn(first, other)}, and ${onlyIn(other, first)}. As to why: ${reasons}.`,
    "Evaluate both on the same files, protocol, split and limit.",
  );
}

/** What can set two runs of one topology apart, in words. */
function traitsOf({ settings, hashes }: Header): string[] {
  const { protocol, time, history, memory, lessonLag, fit, fromScratch, trainOn, fitted, seed } = settings;
  const { model, engine, embeddingModel } = answeringModels(settings);
  const training = trainOn
    ? `trained on ${trainOn.join(" ")}`
    : fromScratch
      ? "from scratch"
      : fit
        ? "fitted"
        : "no fit";
  return [
    ...[model, engine, embeddingModel].map((name) => name ?? ""),
    protocol,
    `time ${time}`,
    `history ${history}`,
    `memory ${memory}`,
    model === undefined && lessonLag > 1 ? `lag ${lessonLag}` : "",
    fitted === undefined ? training : "a workspace's fit",
    `seed ${seed}`,
    `data ${hashes.data.slice(0, 6)}`,
  ];
}

/** The topology, with whatever else differs between the runs, and the file where that is not enough. */
function namesOf(logs: RunLog[]): string[] {
  const traits = logs.map(({ header }) => traitsOf(header));
  const varies = (at: number) => traits.some((other) => other[at] !== traits[0]![at]);
  const names = logs.map(({ header }, run) =>
    [header.topology.name, ...traits[run]!.filter((trait, at) => trait !== "" && varies(at))].join(", "),
  );
  return names.map((name, run) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : `${name}, ${logs[run]!.path}`,
  );
}

/** The logs cut down to one group of cases. It refuses runs that are unfinished, or on different cases. */
export function comparable(logs: RunLog[], group: Group | null = null): RunLog[] {
  logs.forEach(checkFinished);
  for (const log of logs.slice(1)) checkSameCases(logs[0]!, log);
  if (group === null) return logs;
  const members = logs[0]!.lines.map(GROUPS[group]);
  if (!members.includes(true)) throw new WhitherError("invalid-input", `No case is ${group}.`, "Leave out --group.");
  return logs.map((log) => ({ ...log, lines: log.lines.filter((_, at) => members[at]) }));
}

/**
 * Scores runs side by side, and each against the first with paired 95% intervals.
 *
 * @example
 * const { runs } = compareRuns([await readRunLog("full.jsonl"), await readRunLog("markov.jsonl")]);
 * console.log(runs[1].differences.acc1);
 */
export function compareRuns(whole: RunLog[], group: Group | null = null): Comparison {
  const logs = comparable(whole, group);
  const { header, lines: base } = logs[0]!;
  const { clusteredBy, clusters } = clustersOf(base.map(({ user, at }) => ({ user, atMs: Date.parse(at) })));
  const estimates = (valueAt: (metric: Metric, at: number) => number) => {
    const estimate = (metric: Metric) =>
      clusteredMean(
        base.map((_, at) => valueAt(metric, at)),
        clusters,
      );
    return Object.fromEntries(METRICS.map((metric) => [metric, estimate(metric)])) as Record<Metric, Estimate>;
  };
  const names = namesOf(logs);
  const runs = logs.map(({ path, header, lines }, run) => ({
    name: names[run]!,
    path,
    scores: estimates((metric, at) => gainOf(metric, lines[at]!)),
    differences: run === 0 ? null : estimates((metric, at) => gainOf(metric, lines[at]!) - gainOf(metric, base[at]!)),
    summary: summaryOf(header, lines),
  }));
  const { protocol, split } = header.settings;
  return { protocol, split, group, n: base.length, clusters: new Set(clusters).size, clusteredBy, runs };
}
