import { countBefore } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import { MAX_RECENT, type QueryInput } from "../domain/query.ts";
import { formatInstant, MINUTE_MS, type Moment } from "../domain/time.ts";
import type { VisitInput } from "../domain/visit.ts";
import type { Row } from "./dataset.ts";
import { byUser, groupBy, tripsOf } from "./filters.ts";
import type { Study } from "./protocols.ts";
import type { Settings } from "./settings.ts";

export const DEPTH = 20;
export const ACTIVITIES = ["inactive", "normal", "very-active"] as const;
/** IntentPOI table 6. */
const SPARSE_TRIPS = 5;

/** One question and its answer. Only `questionOf` reaches the agents. */
export interface Case {
  target: Row;
  /** The user's last visit before it. */
  previous: Row | undefined;
  /** The trip that it is part of. */
  trip: Row[];
  revisit: boolean;
  activity: (typeof ACTIVITIES)[number];
  sparse: boolean;
}

/** ZHMF's groups: the bottom 30%, middle 40% and top 30% of users by training trips. Equal counts share a group. */
function activityBy(trips: Row[][]): (user: string) => Case["activity"] {
  const training = trips.filter((trip) => trip.at(-1)!.part === "train");
  const counts = Tally.of(training, ([first]) => first!.user);
  const sorted = [...counts.values()].sort((first, second) => first - second);
  return (user) => {
    const below = countBefore(sorted, (count) => count < counts.count(user)) / sorted.length;
    return below >= 0.7 ? "very-active" : below >= 0.3 ? "normal" : "inactive";
  };
}

export function casesOf({ rows, targets }: Study, presplit: boolean): Case[] {
  const visitsBy = byUser(rows);
  const trips = tripsOf(rows, presplit);
  const tripsBy = groupBy(trips, ([first]) => first!.user);
  const activityOf = activityBy(trips);
  const firstVisits = new Map<string, number>();
  const pairOf = ({ user, place }: Row) => JSON.stringify([user, place]);
  for (const row of rows.toReversed()) firstVisits.set(pairOf(row), row.atMs);
  return targets.map((target) => {
    const visits = visitsBy.get(target.user)!;
    const own = tripsBy.get(target.user)!;
    const earlierTrips = countBefore(own, ([first]) => first!.atMs <= target.atMs) - 1;
    return {
      target,
      previous: visits[countBefore(visits, ({ atMs }) => atMs < target.atMs) - 1],
      trip: own[earlierTrips]!,
      revisit: firstVisits.get(pairOf(target))! < target.atMs,
      activity: activityOf(target.user),
      sparse: earlierTrips <= SPARSE_TRIPS,
    };
  });
}

/** ISO 8601 on the person's own clock. */
function withOffset({ atMs, offsetMin }: Moment): string {
  if (!Number.isInteger(offsetMin)) return formatInstant(atMs);
  const offset = new Date(Math.abs(offsetMin) * MINUTE_MS).toISOString().slice(11, 16);
  return formatInstant(atMs + offsetMin * MINUTE_MS).replace("Z", `${offsetMin < 0 ? "-" : "+"}${offset}`);
}

/** A visit as it is known at `nowMs`: with its end only if that has come. */
function visitInputOf(row: Row, nowMs: number): VisitInput {
  const { user, place, lat, lon, category, name, untilMs } = row;
  const until = untilMs != null && untilMs <= nowMs && { until: formatInstant(untilMs) };
  return { user, place, at: withOffset(row), ...until, lat, lon, category, name };
}

/** The answer, as it is observed on arrival. */
export function answerOf({ target }: Case): VisitInput {
  return { ...visitInputOf(target, -Infinity), ...(target.note && { note: target.note }) };
}

/** The moment of leaving the previous place, where the data tells it, and else just after arriving there. */
function leavingMs({ previous, target }: Case): number {
  const { atMs = -1, untilMs } = previous ?? {};
  return untilMs != null && untilMs > atMs && untilMs <= target.atMs ? untilMs : atMs + 1;
}

/**
 * What the agents are asked. The time is in UTC, since the target's own offset could tell where it is. With the time
 * hidden the view ends as the user leaves, or other people's visits would give the time away.
 */
export function questionOf(item: Case, { time, history }: Pick<Settings, "time" | "history">, frozenAtMs: number) {
  const { target, trip } = item;
  const leftMs = time === "hidden" ? leavingMs(item) : Infinity;
  const asOfMs = Math.min(leftMs, history === "frozen" ? frozenAtMs : Infinity);
  const recent = history === "frozen" ? trip.filter(({ atMs }) => atMs >= asOfMs && atMs < target.atMs) : [];
  const known = recent.slice(-MAX_RECENT).map((row) => visitInputOf(row, Math.min(leftMs, target.atMs)));
  return {
    user: target.user,
    top: DEPTH,
    ...(time === "given" && { at: formatInstant(target.atMs) }),
    ...(asOfMs < Infinity && { asOf: formatInstant(asOfMs) }),
    ...(known.length > 0 && { recent: known }),
    ...(target.note && { note: target.note }),
  } satisfies QueryInput;
}
