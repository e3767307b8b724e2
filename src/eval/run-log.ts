import { createReadStream, existsSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { z } from "zod";
import { isRecord } from "../collections/records.ts";
import { WhitherError } from "../domain/errors.ts";
import type { OutputKind } from "../output/target.ts";
import { type CaseLine, caseLineSchema } from "./case-line.ts";
import { dollarsOf, type Figures, summarise } from "./metrics.ts";
import { type Header, LOG_FORMAT } from "./prepared-run.ts";
import { type Settings, settingsFields } from "./settings.ts";

/** The last line of a run log, and what `eval --json` prints. */
export type Summary = {
  type: "summary";
  topology: string;
  model: string | null;
  /** The hash of the cases: runs compare only if it is the same. */
  cases: string;
  /** Null if a model that was asked has no price. */
  costUsd: number | null;
} & Figures &
  Pick<Settings, "protocol" | "split" | "time" | "history" | "memory" | "lessonLag"> &
  Pick<Header, "data" | "dropped">;

export function summaryOf(
  { settings, topology, chatModels, data, dropped, hashes }: Header,
  lines: CaseLine[],
): Summary {
  const { protocol, split, time, history, memory, lessonLag } = settings;
  const model = (chatModels?.join(", ") ?? settings.models.model) || null;
  const setting = { topology: topology.name, model, protocol, split, time, history, memory, lessonLag };
  const costUsd = dollarsOf(lines, settings.models.prices);
  return { type: "summary", ...setting, cases: hashes.cases, ...summarise(lines), costUsd, data, dropped };
}

export interface RunLog {
  path: string;
  header: Header;
  lines: CaseLine[];
}

const headerSchema = z.object({
  type: z.literal("header"),
  format: z.literal(LOG_FORMAT),
  settings: settingsFields,
  topology: z.object({ name: z.string() }),
  n: z.int().min(1),
  hashes: z.object({ data: z.string(), cases: z.string() }),
});

/** Undefined if the text is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads a log, finished or not. Its last line may be the summary, or one that a kill cut short. */
export async function readRunLog(path: string): Promise<RunLog> {
  const refusal = (cause: string) => new WhitherError("invalid-file", cause, "Give a log that `whither eval` wrote.");
  if (!existsSync(path)) throw refusal(`There is no run log at ${path}.`);
  if (statSync(path).isDirectory()) throw refusal(`${path} is a folder.`);
  const input = createReadStream(path);
  let log: RunLog | undefined;
  let hasEnded = false;
  try {
    for await (const text of createInterface({ input, crlfDelay: Infinity })) {
      if (hasEnded && text.trim() === "") continue;
      const value = parsed(text.trim());
      if (log) {
        if (hasEnded) throw refusal(`Line ${log.lines.length + 2} of ${path} is damaged.`);
        const { data: line } = caseLineSchema.safeParse(value);
        hasEnded = line?.index !== log.lines.length;
        if (hasEnded) continue;
        log.lines.push(line!);
      } else if (headerSchema.safeParse(value).success) log = { path, header: value as Header, lines: [] };
      else break;
    }
  } finally {
    input.destroy();
  }
  if (!log) throw refusal(`${path} is not a run log of format ${LOG_FORMAT}.`);
  return log;
}

/** Where two JSON values differ, in words. */
export function differences(first: unknown, second: unknown, path: string[] = []): string[] {
  if (isRecord(first) && isRecord(second)) {
    const keys = new Set([...Object.keys(first), ...Object.keys(second)]);
    return [...keys].flatMap((key) => differences(first[key], second[key], [...path, key]));
  }
  const [one, other] = [first, second].map((value) => JSON.stringify(value) ?? "not set");
  return one === other ? [] : [`${path.join(".")} is ${one} against ${other}`];
}

export const RUN_LOG: OutputKind = { name: "a run log", opening: /^\uFEFF?\{"type":"header"/ };

export const jsonLines = (lines: readonly object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
