import { HiddenMap } from "../../collections/hidden-map.ts";
import { best } from "../../collections/sorted.ts";
import { getOrCreate } from "../../collections/tally.ts";
import type { Query } from "../../domain/query.ts";
import type { Scene } from "../../domain/scene.ts";
import type { View } from "../../domain/view.ts";
import { type CoVisitors, measureCoVisitors } from "./co-visitors.ts";
import { measureOnward, type Onward } from "./crowd.ts";
import { type Habit, type Habits, measureHabits, shareOf } from "./habits.ts";
import { KERNEL } from "./kernels.ts";
import { type QueryTime, queryTimeOf } from "./query-time.ts";
import { measureRhythm, type Rhythm } from "./rhythm.ts";
import type { Weighted } from "./weighted.ts";

const ANCHORS = 6;
const TERRITORY = 16;

/** What the history says around one query. */
export interface QueryEvidence {
  now: QueryTime;
  habits: Habits;
  rhythm: Rhythm;
  onward: Onward;
  coVisitors: CoVisitors;
  /** `coVisitors.now` as a list. */
  coVisitorsNow: Weighted[];
  /** The user's places, each weighted by its promise. */
  own: Weighted[];
  /** The places that the user is likeliest to be around. */
  anchors: Weighted[];
  /** The anchors, and the next likeliest places. */
  territory: Weighted[];
}

const PROMISING = [KERNEL.season, KERNEL.manyVisits, KERNEL.partOfDay, KERNEL.weeklyRoutine, KERNEL.afterCategory];

/** A rough likelihood of a place or category, to choose what the networks get to weigh. */
export function promiseOf({ sums }: Habit, { totals }: Habits): number {
  let promise = 0;
  for (const kernel of PROMISING) promise += shareOf(sums, totals, kernel);
  return promise / PROMISING.length;
}

function gather(scene: Pick<Scene, "view" | "query">): QueryEvidence {
  const now = queryTimeOf(scene);
  const habits = measureHabits(now);
  const coVisitors = measureCoVisitors(now);
  const own = Array.from(habits.places, ([place, habit]) => ({ place, weight: promiseOf(habit, habits) }));
  const territory = best(own, TERRITORY, ({ weight }) => weight);
  return {
    now,
    habits,
    rhythm: measureRhythm(now),
    onward: measureOnward(now),
    coVisitors,
    coVisitorsNow: Array.from(coVisitors.now, ([place, weight]) => ({ place, weight })),
    own,
    anchors: territory.slice(0, ANCHORS),
    territory,
  };
}

const gathered = new HiddenMap<Query, Map<View, QueryEvidence>>();

/** Each network reads these counts as its features, so they are made once for a query. They hold no decision. */
export function evidenceOf({ view, query }: Pick<Scene, "view" | "query">): QueryEvidence {
  const byView = getOrCreate(gathered, query, () => new Map());
  return getOrCreate(byView, view, () => gather({ view, query }));
}
