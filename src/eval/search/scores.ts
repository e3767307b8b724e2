import { pMapIterable } from "p-map";
import { groupBy } from "../filters.ts";
import { folderCache, trainerOf } from "../fitting.ts";
import { modelsFor } from "../model-clients.ts";
import { hashOf } from "../prepared-run.ts";
import { type Assignment, groupKeyOf, localScorer, type Scorer, type TrainedRun } from "../scoring.ts";
import { processesFor, processPool } from "../sweep/pool.ts";
import type { SweepOptions } from "../sweep/sweep.ts";
import { type Candidate, keyOf } from "./candidates.ts";
import type { openJournal } from "./journal.ts";
import type { RaceOptions } from "./race.ts";
import { outcomeOf } from "./standings.ts";

/** A few seconds' work: all that a kill can cost a process. */
const PREDICTIONS_A_JOB = 400;

interface ScoresOptions extends SweepOptions {
  fits: string;
  /** Whether every case must show its true time, so that no candidate may gain from another's work. */
  isTimed: boolean;
  journal: ReturnType<typeof openJournal>;
  onScored(isNew: boolean): void;
}

/** Fits the candidates, and gives the race its outcomes: from the journal, or else from wherever cases are scored. */
export async function openScores(candidates: Candidate[], options: ScoresOptions) {
  const { fits, isTimed, journal, progress, connect, score } = options;
  const share = options.share !== false && !isTimed;
  const checked = candidates.map(({ settings, run }) => ({ settings, checked: run }));
  const jobs = score ? 1 : processesFor(checked, options.jobs);
  const pool = jobs > 1 ? processPool() : undefined;

  const pooled = (members: number[]): Scorer =>
    async function* (assignments) {
      const runs = members.map((at) => candidates[at]!.settings);
      const size = Math.ceil(PREDICTIONS_A_JOB / assignments[0]!.runs.length);
      const chunks = groupBy(assignments.entries(), ([at]) => Math.floor(at / size)).values();
      const job = (chunk: [number, Assignment][]) =>
        pool!.score({ runs, fits, share, assignments: chunk.map(([, assignment]) => assignment) }, () => {});
      for await (const lines of pMapIterable(chunks, job, { concurrency: jobs })) yield* lines;
    };

  // A chat model's worth is fitted once, on the starting point: for each candidate it would cost more than the race.
  const train = trainerOf({ cache: folderCache(fits), progress, triedIn: candidates[0]!.run });
  const keys: string[] = [];
  const groups: { members: number[]; scorer: Scorer }[] = [];
  const groupOf = (at: number) => (isTimed && candidates[at]!.run.asksModel ? at : groupKeyOf(candidates[at]!.run));
  for (const members of groupBy(candidates.keys(), groupOf).values()) {
    const access = await modelsFor(candidates[members[0]!]!.run, connect);
    const { models } = access;
    const runs: TrainedRun[] = [];
    for (const at of members) {
      const { run } = candidates[at]!;
      const { hash, training } = await train(run, models);
      keys[at] = hashOf([keyOf(run), hash, isTimed]);
      runs.push({ run, training });
    }
    const concurrency = isTimed ? models?.settings.concurrency : undefined;
    groups.push({
      members,
      scorer: pool ? pooled(members) : (score ?? localScorer)(runs, { ...access, share, concurrency }),
    });
  }

  const counted = new Set<string>();
  const count = (candidate: number, index: number, isNew: boolean) => {
    if (counted.size < counted.add(`${candidate} ${index}`).size) options.onScored(isNew);
  };
  const outcomesOn: RaceOptions["score"] = async (asked, cases) => {
    for (const { members, scorer } of groups) {
      const present = [...members.keys()].filter((at) => asked.includes(members[at]!));
      // In time order, neighbouring cases share what is derived from the history.
      const assignments = cases
        .toSorted((one, other) => one - other)
        .map((index) => ({ index, runs: present.filter((at) => !journal.get(keys[members[at]!]!, index)) }))
        .filter(({ runs }) => runs.length > 0);
      for await (const [at, line] of assignments.length > 0 ? scorer(assignments) : []) {
        journal.add(keys[members[at]!]!, line.index, outcomeOf(line));
        count(members[at]!, line.index, true);
      }
    }
    for (const candidate of asked) for (const index of cases) count(candidate, index, false);
    return asked.map((candidate) => cases.map((index) => journal.get(keys[candidate]!, index)!));
  };
  return { score: outcomesOn, close: () => pool?.close() };
}
