import { z } from "zod";
import { merged } from "../../collections/records.ts";
import { WhitherError } from "../../domain/errors.ts";
import { formatCount } from "../../domain/wording.ts";
import type { SettingsInput } from "../settings.ts";

export const MAX_RUNS = 1000;
const LONGEST_NAME = 200;

/** Beside its name and its changes to the topology, a variant may hold any of an evaluation's settings. */
export const dimensionSchema = z
  .array(z.looseObject({ name: z.string().min(1), options: z.record(z.string(), z.json()).optional() }))
  .min(1);
export type Dimension = z.infer<typeof dimensionSchema>;

export interface SweepRun {
  /** The name of its variant in each dimension. */
  names: string[];
  /** The name of its log. */
  file: string;
  settings: SettingsInput;
}

function settingsOf(base: Partial<SettingsInput>, variants: Dimension): SettingsInput {
  const { name: _, options, ...settings } = variants.reduce<unknown>(merged, base) as SettingsInput & Dimension[number];
  if (!options) return settings;
  const name = variants.flatMap((variant) => (variant.options || variant.topology ? variant.name : [])).join(" ");
  // Each dimension may take a step out, so these lists add up where others replace one another.
  const without = variants.flatMap((variant) => variant.options?.without ?? []);
  const changes = { ...options, ...(without.length > 0 && { without }), name: name.slice(0, LONGEST_NAME) };
  return { ...settings, topology: { ...changes, extends: settings.topology ?? "full" } };
}

/** Every combination of one variant from each dimension, as plain JSON. */
export function expandSweep(base: Partial<SettingsInput>, dimensions: Dimension[]): SweepRun[] {
  const count = dimensions.reduce((product, { length }) => product * length, 1);
  if (dimensions.length === 0) throw new WhitherError("invalid-input", "Nothing is varied.", "Give --vary or --runs.");
  if (count > MAX_RUNS) {
    const cause = `The sweep has ${formatCount(count)} runs, and the limit is ${formatCount(MAX_RUNS)}.`;
    throw new WhitherError("limit-exceeded", cause, "Vary fewer things at once.");
  }
  const combinations = dimensions.reduce<Dimension[]>(
    (earlier, dimension) => earlier.flatMap((variants) => dimension.map((variant) => [...variants, variant])),
    [[]],
  );
  const taken = new Set<string>();
  return combinations.map((variants, at) => {
    const names = variants.map(({ name }) => name);
    const plain = names
      .join("_")
      .replace(/[^\w.=-]+|^[.-]/g, "_")
      .slice(0, 120);
    const stem = taken.has(plain.toLowerCase()) ? `${plain}~${at}` : plain;
    taken.add(plain.toLowerCase());
    return { names, file: `${stem}.jsonl`, settings: settingsOf(base, variants) };
  });
}
