import type { Habit } from "../evidence/habits.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import { type Feature, KERNEL_FEATURE_NAMES, padded, writeFeatures, writeKernelFeatures } from "./feature.ts";

export function rowWidth(features: readonly unknown[]): number {
  return padded(1 + KERNEL_FEATURE_NAMES.length + features.length);
}

/**
 * The feature rows of a question, padded with zeros. Row 0 stands for "none of these": it is flagged in column 0, and
 * its habits are those of the user's first visits to any place. Candidates follow in order.
 */
export function rowsOf<Subject extends { habit: Habit | undefined }>(
  candidates: readonly Subject[],
  features: readonly Feature<Subject>[],
  evidence: QueryEvidence,
  rowCount: number,
): Float32Array {
  const { totals, firstVisits } = evidence.habits;
  const width = rowWidth(features);
  const rows = new Float32Array(rowCount * width);
  rows[0] = 2;
  writeKernelFeatures(firstVisits, totals, rows, 1);
  candidates.forEach((candidate, at) => {
    const start = (at + 1) * width + 1;
    if (candidate.habit) writeKernelFeatures(candidate.habit.sums, totals, rows, start);
    writeFeatures(features, candidate, evidence, rows, start + KERNEL_FEATURE_NAMES.length);
  });
  return rows;
}
