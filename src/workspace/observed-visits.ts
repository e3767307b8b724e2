import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Lesson } from "../domain/lesson.ts";
import { formatInstant, isFuture } from "../domain/time.ts";
import { DETAILS, type Visit, type VisitInput, visitInputSchema } from "../domain/visit.ts";
import { ownDetails, resolveVisit } from "../history/resolve.ts";
import type { Store } from "../store/store.ts";
import type { StoredScenes } from "./stored-scenes.ts";

/** How the feedback graph checks and stores a visit. Studio runs that graph without going through `observe`. */
export function observedVisits(store: Store, scenes: StoredScenes, nowMs: () => number) {
  return {
    async resolveVisit(typed: VisitInput): Promise<Visit> {
      const input = parseInput(visitInputSchema, typed, "The visit");
      const visit = resolveVisit(input, await scenes.whole());
      if (isFuture(visit.untilMs ?? visit.atMs, nowMs())) {
        const cause = `The visit is in the future: ${input.until ?? input.at} is more than a day after ${formatInstant(nowMs())}.`;
        throw new WhitherError("invalid-input", cause, "Correct the time. Nothing was stored.");
      }
      const own = ownDetails(input, visit.place);
      return { ...visit, borrowed: DETAILS.filter((detail) => visit[detail] !== null && own[detail] == null) };
    },
    /** A visit that is told again on leaving gets its end. */
    async record(visit: Visit, lessons: Lesson[]): Promise<boolean> {
      const { imported } = await store.addVisits([[visit]]);
      if (imported === 0 && visit.untilMs != null) await store.endVisit(visit, visit.untilMs);
      await store.addLessons(lessons);
      return imported > 0;
    },
  };
}
