import { formatInstant, MINUTE_MS, type Moment } from "../src/domain/time.ts";
import type { Stop } from "../src/domain/view.ts";

export interface SidEvidence {
  /** The user's visits, oldest first. */
  stops: readonly Stop[];
  /** How many of them come before the visit asked for. Fewer than all makes the task a fill-in-the-blank. */
  before: number;
  /** When that visit is made, if that is given. */
  at: Moment | null;
  idOf(stop: Stop): string;
  /** False leaves every time out (GNPR-SID table 8). */
  time: boolean;
}

const NEXT = "Each line is a visit, and places are given by their ids. Reply with the id of the next place.";
const BLANK = "Each line is a visit, and places are given by their ids. Reply with the id of the missing place.";

/** "2012-05-21 23:15" on the person's own clock. */
function wallClock({ atMs, offsetMin }: Moment): string {
  return formatInstant(atMs + offsetMin * MINUTE_MS)
    .slice(0, 16)
    .replace("T", " ");
}

/**
 * The prompt of GNPR-SID section 4.2. The fine-tuning set and the live call both come from here, because a tuned
 * model does well only on the very format that it was shown.
 */
export function sidPrompt({ stops, before, at, idOf, time }: SidEvidence): {
  instruction: string;
  input: string;
} {
  const line = (moment: Moment | null, id: string) => (time && moment ? `${wallClock(moment)} ${id}` : id);
  const lines = stops.map((stop) => line(stop, idOf(stop))).toSpliced(before, 0, line(at, "?"));
  return {
    instruction: before < stops.length ? BLANK : NEXT,
    input: ["Visits by one person:", ...lines].join("\n"),
  };
}
