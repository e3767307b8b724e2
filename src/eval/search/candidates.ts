import { messageOf, WhitherError } from "../../domain/errors.ts";
import { groupBy } from "../filters.ts";
import { type DatasetReader, hashOf, identityOf, type PreparedRun, prepareRun } from "../prepared-run.ts";
import { differences } from "../run-log.ts";
import type { SettingsInput } from "../settings.ts";
import { type Dimension, expandSweep } from "../sweep/grid.ts";

export interface Candidate {
  name: string;
  settings: SettingsInput;
  run: PreparedRun;
}

export interface Field {
  /** The starting point comes first. A combination that equals an earlier one is left out. */
  candidates: Candidate[];
  /** How many valid combinations there are. */
  combinations: number;
  /** Combinations that are no valid topology, such as one with nothing left to rank. */
  skipped: { name: string; cause: string }[];
}

/** What decides a run's answers, less what only names it. */
export function keyOf({ header }: PreparedRun): string {
  const { topology, hashes, ...rest } = identityOf(header);
  return hashOf([rest, { ...topology, name: null, description: null }, { ...hashes, topology: null }]);
}

function refuseUnraceable({ name, run: { settings, header } }: Candidate, start: PreparedRun): void {
  const questionsOf = ({ settings: { protocol, split, limit, time, history }, hashes }: typeof header) => ({
    ...{ protocol, split, limit, time, history },
    hashes: { data: hashes.data, cases: hashes.cases },
  });
  const [change] = differences(questionsOf(header), questionsOf(start.header));
  const refusals: [applies: unknown, cause: string, remedy: string][] = [
    [settings.split === "test", "A search never touches the test split.", "Report its winner with `whither eval`."],
    [
      settings.memory === "online",
      "A search scores cases apart, so memory cannot be online.",
      "Leave it frozen, or off.",
    ],
    [settings.transcripts, "A search keeps no transcripts.", "Run its winner with `whither eval --transcripts`."],
    [
      change,
      `"${name}" is asked other questions than the starting point (${change}).`,
      "Use `whither sweep` for that.",
    ],
  ];
  for (const [applies, cause, remedy] of refusals) if (applies) throw new WhitherError("invalid-input", cause, remedy);
}

/** Prepares the starting point and every combination. A variant that is valid in no combination is a mistake. */
export async function fieldOf(given: SettingsInput, dimensions: Dimension[], read: DatasetReader): Promise<Field> {
  const base: SettingsInput = { ...given, split: given.split ?? "val", memory: given.memory ?? "frozen" };
  const grid = expandSweep(base, dimensions);
  const start = await prepareRun(base, read);
  const all: Candidate[] = [{ name: start.topology.name, settings: base, run: start }];
  const invalid = new Map<string[], WhitherError>();
  for (const { names, settings } of grid) {
    try {
      all.push({ name: names.join(" "), settings, run: await prepareRun(settings, read) });
    } catch (error) {
      if (!(error instanceof WhitherError && error.code === "invalid-topology")) throw error;
      invalid.set(names, error);
    }
  }
  for (const [names, error] of invalid) {
    const isHopeless = (name: string, at: number) =>
      grid.every((run) => run.names[at] !== name || invalid.has(run.names));
    if (names.some(isHopeless)) throw error;
  }
  for (const candidate of all) refuseUnraceable(candidate, start);
  return {
    candidates: [...groupBy(all, ({ run }) => keyOf(run)).values()].map(([first]) => first!),
    combinations: all.length - 1,
    skipped: [...invalid].map(([names, error]) => ({ name: names.join(" "), cause: messageOf(error) })),
  };
}
