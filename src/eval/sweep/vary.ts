import { z } from "zod";
import { modelSettingsSchema } from "../../chat/settings.ts";
import { WhitherError } from "../../domain/errors.ts";
import { parsed } from "../run-log.ts";
import { topologyChangeOf } from "../run-topology.ts";
import { settingsFields } from "../settings.ts";
import type { Dimension } from "./grid.ts";

const LONGEST_LABEL = 48;
const namedSchema = z.object({ name: z.string().min(1).max(LONGEST_LABEL) });

/** Splits at commas, but for those inside a value that is JSON. */
function valuesIn(list: string): { text: string; value: unknown }[] {
  const pieces = list.split(",");
  const values = [];
  while (pieces.length > 0) {
    const isJson = /^\s*["[{]/.test(pieces[0]!);
    const count = isJson ? pieces.findIndex((_, at) => parsed(pieces.slice(0, at + 1).join()) !== undefined) + 1 : 1;
    if (count === 0) {
      const cause = `${pieces.join()} begins like JSON, but is not.`;
      throw new WhitherError("invalid-input", cause, 'Correct it, or put text in double quotes, as in "[a], b".');
    }
    const text = pieces.splice(0, count).join().trim();
    values.push({ text, value: parsed(text) === undefined ? text : parsed(text) });
  }
  return values;
}

/** "memory" and "models.model" are settings, while "memory.lessons" and "models.intention" are the topology's. */
function isSetting([first, second]: string[]): boolean {
  if (second === undefined || first === "reading") return Object.hasOwn(settingsFields.shape, first!);
  return first === "topology" || (first === "models" && Object.hasOwn(modelSettingsSchema.shape, second));
}

/**
 * Reads KEY=A,B,C. The key is a setting of the evaluation, or else a part of the topology.
 *
 * @example
 * dimensionOf("peers.count=0,5,20");
 * dimensionOf("steps.profiler=in,out");
 * dimensionOf('planner={"categories":1,"similarTrips":0},{"categories":5}');
 */
export function dimensionOf(text: string): Dimension {
  const [, key, list] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!key || !list)
    throw new WhitherError("invalid-input", `"${text}" varies nothing.`, "Write it as peers.count=0,5.");
  const path = key.split(".");
  return valuesIn(list).map(({ text: typed, value }, at) => {
    const short = typed.length > LONGEST_LABEL ? `${typed.slice(0, LONGEST_LABEL - 8)}… (${at + 1})` : typed;
    const label = namedSchema.safeParse(value).data?.name ?? short;
    const change = path.reduceRight((inner, field) => ({ [field]: inner }), value) as Record<string, never>;
    const name = key === "topology" ? (typeof value === "string" ? value : label) : `${key}=${label}`;
    return { name, ...(isSetting(path) ? change : { options: topologyChangeOf(path, value) ?? change }) };
  });
}
