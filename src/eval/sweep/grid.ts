import { z } from "zod";
import { merged } from "../../../graphs/topology.ts";
import { WhitherError } from "../../domain/errors.ts";
import { formatCount } from "../../domain/wording.ts";
import { type SettingsInput, settingsFields } from "../settings.ts";

export const MAX_RUNS = 1000;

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

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * Reads KEY=A,B,C. The key is a setting of the evaluation, or else an option of the topology.
 *
 * @example
 * dimensionOf("peers.count=0,5,20");
 */
export function dimensionOf(text: string): Dimension {
  const [, key, values] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!key || !values)
    throw new WhitherError("invalid-input", `"${text}" varies nothing.`, "Write it as peers.count=0,5.");
  const path = key.split(".");
  // "memory" is a setting and "memory.lessons" an option.
  const isSetting = Object.hasOwn(settingsFields.shape, path[0]!) && (path.length === 1 || path[0] !== "memory");
  return values.split(",").map((value) => {
    const given = key === "without" ? [value] : jsonOrText(value);
    const change = path.reduceRight((inner, field) => ({ [field]: inner }), given) as NonNullable<
      Dimension[number]["options"]
    >;
    return { name: key === "topology" ? value : `${key}=${value}`, ...(isSetting ? change : { options: change }) };
  });
}

function settingsOf(base: Partial<SettingsInput>, variants: Dimension): SettingsInput {
  const { name: _, options, ...settings } = variants.reduce<unknown>(merged, base) as SettingsInput & Dimension[number];
  if (!options) return settings;
  const name = variants.flatMap((variant) => (variant.options || variant.topology ? variant.name : [])).join(" ");
  return { ...settings, topology: { ...options, name, extends: settings.topology ?? "full" } };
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
