import { distanceKm } from "../../domain/geo.ts";
import { labelOf } from "../../domain/prediction.ts";
import { formatClock, HOUR_MS } from "../../domain/time.ts";
import type { Place } from "../../domain/view.ts";
import { counted, formatDistance } from "../../domain/wording.ts";
import type { QueryTime } from "../evidence/query-time.ts";
import type { Move, Moves } from "./moves.ts";

/** "25 min", "8.5 h" or "3 days". */
export function formatHours(hours: number): string {
  if (hours < 1.5) return `${Math.round(hours * 60)} min`;
  return hours < 48 ? `${Number(hours.toFixed(1))} h` : `${Math.round(hours / 24)} days`;
}

/** Within a half, or five minutes. */
const isAbout = (first: number, second: number) =>
  Math.abs(first - second) <= Math.max(1 / 12, Math.min(first, second) / 2);

/** Returns a function that words what the ends of the user's stays say of a place. Its counts are exact. */
export function stayReasonFrom({ present, past }: Moves, hasLeft: boolean): (place: Place) => string | undefined {
  const { from, stayHours, travelHours } = present;
  const here = labelOf(from.place);
  const fromHere = past.filter((move) => move.from.place === from.place);
  const groups: [moves: Move[], words: string][] = [
    [fromHere.filter((move) => isAbout(move.travelHours, travelHours)), `that took about ${formatHours(travelHours)}`],
    [
      fromHere.filter((move) => hasLeft && isAbout(move.stayHours, stayHours)),
      `after a stay of about ${formatHours(stayHours)}`,
    ],
  ];
  return (place) => {
    if (place === from.place) {
      const repeats = past.filter((move) => move.from.place === move.to.place).length;
      return past.length > 0
        ? `${repeats} of ${counted(past.length, "move")} led straight back to the place just left`
        : undefined;
    }
    const [counts] = groups
      .map(([moves, words]) => ({
        count: moves.filter(({ to }) => to.place === place).length,
        total: moves.length,
        words,
      }))
      .sort((a, b) => b.count / (b.total + 2) - a.count / (a.total + 2));
    if (counts?.count) return `${counts.count} of ${counted(counts.total, "move")} from ${here} ${counts.words}`;
    const km = distanceKm(from.place, place);
    return km + travelHours >= 0
      ? `${formatDistance(km)} to cover in the ${formatHours(travelHours)} since leaving ${here}`
      : undefined;
  };
}

/** A sentence on the user's last stay, if it is known to have ended. */
export function describeLastStay({ last, leftMs, atMs, estimated }: QueryTime): string[] {
  if (!last || leftMs === null) return [];
  const ago = estimated
    ? `on ${formatClock({ ...last, atMs: leftMs })}`
    : `${formatHours((atMs - leftMs) / HOUR_MS)} earlier`;
  return [`They left ${labelOf(last.place)} ${ago}, after ${formatHours((leftMs - last.atMs) / HOUR_MS)} there.`];
}
