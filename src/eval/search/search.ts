import { join } from "node:path";
import { z } from "zod";
import { parseInput, WhitherError } from "../../domain/errors.ts";
import { checkOutput, type OutputKind } from "../../output/target.ts";
import { makeOutputFolder, writeOutput } from "../../output/write.ts";
import { clustersOf } from "../intervals.ts";
import { METRICS } from "../metrics.ts";
import { holdsCode } from "../own-code.ts";
import { inputsOf } from "../prepared-run.ts";
import { REPORT } from "../report/kind.ts";
import { topologyFileOf } from "../run-topology.ts";
import type { SettingsInput } from "../settings.ts";
import type { Dimension } from "../sweep/grid.ts";
import { rememberingReader } from "../sweep/jobs.ts";
import type { SweepOptions } from "../sweep/sweep.ts";
import { type Candidate, fieldOf } from "./candidates.ts";
import { formatCost } from "./describe.ts";
import { openJournal } from "./journal.ts";
import { type Race, race, usualBudget } from "./race.ts";
import { resultOf, type SearchResult } from "./result.ts";
import { openScores } from "./scores.ts";
import { bySimplicity } from "./standings.ts";

const cap = z.number().min(0).optional();
const goalSchema = z.object({
  metric: z.enum(METRICS).default("acc1"),
  caps: z.strictObject({ tokens: cap, usd: cap, ms: cap }).default({}).describe("On a prediction's mean cost."),
  predictions: z.int().min(1).optional().describe("The most pairs of a candidate and a case to score."),
});

export interface SearchOptions extends SweepOptions, z.input<typeof goalSchema> {
  /** The report; by default report.html in `out`. */
  html?: string;
  /** Hears how many candidates run a round, and how many cases they will then have met. */
  onRound?(candidates: number, cases: number): void;
}

const FOUND = "Found by whither search";
const BEST: OutputKind = { name: "a search's winner", opening: new RegExp(`"description": "${FOUND}`) };

function refuseUnpriced(candidates: Candidate[]): void {
  const unpriced = candidates.flatMap(({ run }) =>
    run.chatModels.filter((model) => !Object.hasOwn(run.settings.models.prices, model)),
  )[0];
  if (unpriced === undefined) return;
  const remedy = `Give it as in --price ${unpriced}=0.4,1.6, or 0,0 if it is free.`;
  throw new WhitherError("invalid-input", `A cap on dollars needs the price of "${unpriced}".`, remedy);
}

function noneWithinCaps({ standings }: Race, candidates: Candidate[]): WhitherError {
  const { candidate, cost } = standings.toSorted(
    (one, other) => one.cost.ms! - other.cost.ms! || bySimplicity(one, other),
  )[0]!;
  const cause = `No candidate stayed within the cap. The cheapest, ${candidates[candidate]!.name}, takes ${formatCost(cost)} a case.`;
  return new WhitherError("limit-exceeded", cause, "Raise the cap, or add cheaper candidates.");
}

/**
 * Races every combination against the starting point, `base.topology`, on validation cases, and scores the finalists on
 * cases that the race never saw. It writes best.json and a report to `out`. Running it again resumes it.
 *
 * @example
 * const { best, beatsStart } = await search({ files: ["visits.csv"] }, [dimensionOf("peers.count=0,5,20")], { out: "found" });
 */
export async function search(base: SettingsInput, dimensions: Dimension[], options: SearchOptions) {
  const { metric, caps, predictions } = parseInput(goalSchema, options, "The search");
  const { out, fits = join(out, "fits"), html = join(out, "report.html"), overwrite, progress, onRound } = options;
  const field = await fieldOf(base, dimensions, rememberingReader());
  const { candidates } = field;
  const { settings, cases } = candidates[0]!.run;
  if (caps.usd !== undefined) refuseUnpriced(candidates);

  const output = { overwrite, inputs: [...(options.inputs ?? []), ...candidates.flatMap(({ run }) => inputsOf(run))] };
  const [bestPath, journalPath] = [join(out, "best.json"), join(out, "scores.jsonl")];
  const report = { kind: REPORT, overwrite, inputs: [...output.inputs, bestPath, journalPath] };
  makeOutputFolder(out);
  checkOutput(bestPath, { ...output, kind: BEST });
  checkOutput(html, report);

  const budget = predictions ?? usualBudget(field.combinations, cases.length);
  let [done, resumed] = [0, 0];
  const onScored = (isNew: boolean) => {
    resumed += Number(!isNew);
    progress?.("racing", ++done, budget);
  };
  const journal = openJournal(journalPath, output);
  let raced: Race;
  try {
    const scores = await openScores(candidates, {
      ...options,
      fits,
      isTimed: caps.ms !== undefined,
      journal,
      onScored,
    });
    const { clusters } = clustersOf(cases.map(({ target }) => target));
    const objective = { metric, caps, prices: settings.models.prices };
    const course = { candidates: candidates.length, clusters, budget, seed: settings.seed };
    raced = await race({ ...objective, ...course, score: scores.score, onRound }).finally(scores.close);
  } finally {
    journal.close();
  }
  progress?.("racing", done, done);
  const { winner } = raced;
  if (winner === undefined) throw noneWithinCaps(raced, candidates);

  const { name, settings: won } = candidates[winner]!;
  const path = holdsCode(won.topology) ? null : bestPath;
  if (path) {
    const file = topologyFileOf(won.topology, out, { name: "best", description: `${FOUND}: ${name}` });
    await writeOutput(path, `${JSON.stringify(file, null, 2)}\n`, { ...output, kind: BEST });
  }
  const result: SearchResult = resultOf(field, { ...raced, winner }, { metric, caps, resumed, path });
  const { searchPage } = await import("../report/search-page.ts");
  await writeOutput(html, searchPage(result), report);
  return { ...result, report: html };
}
