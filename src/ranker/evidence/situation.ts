import { HiddenMap } from "../../collections/hidden-map.ts";
import { best } from "../../collections/sorted.ts";
import { getOrCreate } from "../../collections/tally.ts";
import type { Scene } from "../../domain/scene.ts";
import { type Company, measureCompany } from "./company.ts";
import { measureOnward, type Onward } from "./crowd.ts";
import { type Habit, type Habits, measureHabits, shareOf } from "./habits.ts";
import { KERNEL } from "./kernels.ts";
import { type Present, presentOf } from "./present.ts";
import { measureRhythm, type Rhythm } from "./rhythm.ts";
import type { Weighted } from "./weighted.ts";

const ANCHORS = 6;
const TERRITORY = 16;

/** The evidence that the local agents share, gathered once for each query. */
export interface Situation {
  present: Present;
  habits: Habits;
  rhythm: Rhythm;
  onward: Onward;
  company: Company;
  /** `company.now` as a list. */
  companyNow: Weighted[];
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

function gather(scene: Pick<Scene, "view" | "query">): Situation {
  const present = presentOf(scene);
  const habits = measureHabits(present);
  const company = measureCompany(present);
  const own = Array.from(habits.places, ([place, habit]) => ({ place, weight: promiseOf(habit, habits) }));
  const territory = best(own, TERRITORY, ({ weight }) => weight);
  return {
    present,
    habits,
    rhythm: measureRhythm(present),
    onward: measureOnward(present),
    company,
    companyNow: Array.from(company.now, ([place, weight]) => ({ place, weight })),
    own,
    anchors: territory.slice(0, ANCHORS),
    territory,
  };
}

const situations = new HiddenMap<object, Situation>();

export function situationOf(scene: Pick<Scene, "view" | "query">): Situation {
  return getOrCreate(situations, scene, () => gather(scene));
}
