import { best } from "../../collections/sorted.ts";
import { HABIT_WINDOW, type Habit } from "../evidence/habits.ts";
import { KERNELS, type Kernel } from "../evidence/kernels.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import type { Feature } from "./feature.ts";

const MAX_REASONS = 2;

/** Returns a function that words the strongest evidence for a candidate: the user's own counts, then the rest. */
export function reasonsFrom<Subject extends { habit: Habit | undefined }>(
  features: readonly Feature<Subject>[],
  evidence: QueryEvidence,
): (subject: Subject) => string[] {
  const { habits, now } = evidence;
  // Of a longer history only the latest visits are read, so each count is of the last so many of its kind.
  const scope = (now.last?.ordinal ?? 0) >= HABIT_WINDOW ? "the last " : "";
  const worded = Object.values<Kernel>(KERNELS).flatMap(({ wording }, kernel) => {
    const total = habits.totals[kernel]!;
    const visits = wording?.(total, now);
    return visits ? [{ kernel, total, visits: scope + visits }] : [];
  });
  const explaining = features.filter(({ reason }) => reason);

  return (subject) => {
    const sums = subject.habit?.sums ?? [];
    const counts = worded.filter(({ kernel }) => sums[kernel]);
    const reasons = best(counts, MAX_REASONS, ({ kernel, total }) => sums[kernel]! / (total + 2)).map(
      ({ kernel, visits }) => `${sums[kernel]} of ${visits}`,
    );
    for (const feature of explaining) {
      const reason = reasons.length < MAX_REASONS && feature.reason?.(subject, evidence);
      if (reason) reasons.push(reason);
    }
    return reasons;
  };
}
