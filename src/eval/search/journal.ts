import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { checkOutput, type OutputKind, type OutputOptions } from "../../output/target.ts";
import { openGrowingOutput } from "../../output/write.ts";
import { caseLineSchema } from "../case-line.ts";
import { jsonLines, parsed } from "../run-log.ts";
import type { Outcome } from "./standings.ts";

const JOURNAL: OutputKind = { name: "a search's scores", opening: /^\uFEFF?\{"type":"search"/ };

const entrySchema = caseLineSchema
  .pick({ index: true, rank: true, tokens: true, spent: true, steps: true, elapsedMs: true })
  .extend({ candidate: z.string(), answer: z.string(), remark: z.string().optional() });

/**
 * Every outcome so far, filed by all that decides it. So a changed candidate is simply scored anew, and a line that a
 * kill cut short is too.
 */
export function openJournal(path: string, options: Omit<OutputOptions, "kind">) {
  const output = { ...options, kind: JOURNAL };
  checkOutput(path, output);
  const lines = existsSync(path) && !options.overwrite ? readFileSync(path, "utf8").split("\n") : [];
  const entries = lines.flatMap((line) => entrySchema.safeParse(parsed(line)).data ?? []);
  const outcomes = new Map<string, Outcome>(entries.map((entry) => [`${entry.candidate} ${entry.index}`, entry]));
  const file = openGrowingOutput(path, jsonLines([{ type: "search" }, ...entries]), output);
  return {
    get: (candidate: string, index: number) => outcomes.get(`${candidate} ${index}`),
    add(candidate: string, index: number, outcome: Outcome): void {
      file.append(jsonLines([{ candidate, index, ...outcome }]));
      outcomes.set(`${candidate} ${index}`, outcome);
    },
    close: file.close,
  };
}
