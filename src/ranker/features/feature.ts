import { HOUR_MS } from "../../domain/time.ts";
import { type Habit, shareOf } from "../evidence/habits.ts";
import { KERNEL, KERNEL_NAMES } from "../evidence/kernels.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import type { CategoryRhythm } from "../evidence/rhythm.ts";

/** One input of a network. No feature is an id, which is why weights carry over between cities. */
export interface Feature<Subject> {
  name: string;
  /** Roughly between -3 and 3. NaN, for something unknown, is read as 0. */
  value(subject: Subject, evidence: QueryEvidence): number;
  /** The same evidence as a true statement, where it speaks for the subject. */
  reason?(subject: Subject, evidence: QueryEvidence): string | false | undefined;
}

export function feature<Subject>(
  name: string,
  value: Feature<Subject>["value"],
  reason?: Feature<Subject>["reason"],
): Feature<Subject> {
  return { name, value, reason };
}

/** log(1 + x), halved, and capped so that a query far from anything seen in training stays in range. */
export function squash(amount: number): number {
  return amount === 0 ? 0 : Math.min(4, Math.log(1 + amount) / 2);
}

/** jax-js multiplies matrices ten times as fast when their sides are multiples of 16, so rows are padded to one. */
export function padded(width: number): number {
  return Math.ceil(width / 16) * 16;
}

export function writeFeatures<Subject>(
  features: readonly Feature<Subject>[],
  subject: Subject,
  evidence: QueryEvidence,
  row: Float32Array,
  start: number,
): void {
  for (let at = 0; at < features.length; at++) row[start + at] = features[at]!.value(subject, evidence) || 0;
}

export const KERNEL_FEATURE_NAMES = KERNEL_NAMES.flatMap((name) => [`${name}Count`, `${name}Share`]);

/** Roots spread out the small sums and shares that most candidates have, and cost less than logarithms. */
export function writeKernelFeatures(sums: number[], totals: number[], row: Float32Array, start: number): void {
  for (let kernel = 0; kernel < sums.length; kernel++) {
    row[start + 2 * kernel] = Math.sqrt(Math.sqrt(sums[kernel]!));
    row[start + 2 * kernel + 1] = 2 * Math.sqrt(shareOf(sums, totals, kernel));
  }
}

type HasHabit = { habit: Habit | undefined };

const hoursSince = ({ latest }: Habit, { now }: QueryEvidence) => (now.atMs - latest.atMs) / HOUR_MS;
const ofHabit = (name: string, value: (habit: Habit, evidence: QueryEvidence) => number) =>
  feature<HasHabit>(name, ({ habit }, evidence) => (habit ? value(habit, evidence) : 0));

/** When the user was last at a place or category, against how often they come. */
export const TIMING_FEATURES: Feature<HasHabit>[] = [
  ofHabit("visited", () => 1),
  ofHabit("isLast", ({ latest }, { now }) => Number(latest === now.last)),
  ofHabit("isSecondLast", ({ latest }, { now }) => Number(latest === now.last?.previous)),
  ofHabit("hoursSince", (habit, evidence) => squash(hoursSince(habit, evidence)) - 2),
  ofHabit("justVisited", (habit, evidence) => 2 / (1 + 4 * hoursSince(habit, evidence))),
  ofHabit("visitsSince", ({ latest }, { now }) => squash(now.last!.ordinal - latest.ordinal) - 1),
  ofHabit("lastInterval", ({ latest, beforeLatest }) =>
    beforeLatest ? squash((latest.atMs - beforeLatest.atMs) / HOUR_MS) - 2 : 0,
  ),
  ofHabit("meanInterval", ({ first, latest, sums }) =>
    first === latest ? 0 : squash((latest.atMs - first.atMs) / HOUR_MS / (sums[KERNEL.all]! - 1)) - 2,
  ),
  ofHabit("rateSinceFirst", ({ first, sums }, { now }) =>
    Math.sqrt((4 * sums[KERNEL.all]!) / (now.last!.ordinal - first.ordinal + 4)),
  ),
];

/** What everyone's visits say about the subject's category. */
export const RHYTHM_FEATURES: Feature<{ rhythm: CategoryRhythm }>[] = [
  feature("cityShare", ({ rhythm }) => 4 * Math.sqrt(rhythm.share)),
  feature("cityHourLift", ({ rhythm }) => Math.log(rhythm.hourLift)),
  feature("citySequenceLift", ({ rhythm }) => Math.log(rhythm.sequenceLift)),
  feature("cityReturnRate", ({ rhythm }) => 3 * rhythm.returnRate - 1),
];
