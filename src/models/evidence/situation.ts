import { chordKm } from "../../core/geo.ts";
import type { Scene } from "../../core/scene.ts";
import { SideSlot } from "../../core/side-slot.ts";
import { best } from "../../core/sorted.ts";
import { getOrCreate } from "../../core/tally.ts";
import type { Place } from "../../core/view.ts";
import { type Company, measureCompany } from "./company.ts";
import { measureOnward, type Onward } from "./crowd.ts";
import { type Habit, type Habits, measureHabits, shareOf } from "./habits.ts";
import { KERNEL } from "./kernels.ts";
import { type Present, presentOf } from "./present.ts";
import { measureRhythm, type Rhythm } from "./rhythm.ts";

const ANCHORS = 6;
const TERRITORY = 16;

/** A place that the user is likely to be around, with a weight. */
export type Anchor = readonly [place: Place, weight: number];

/** The evidence that the local agents share, gathered once for each query. */
export interface Situation {
  present: Present;
  habits: Habits;
  rhythm: Rhythm;
  onward: Onward;
  company: Company;
  anchors: Anchor[];
  /** The anchors, and the next likeliest places. */
  territory: Anchor[];
}

const PROMISING = [KERNEL.season, KERNEL.manyVisits, KERNEL.partOfDay, KERNEL.weeklyRoutine, KERNEL.afterCategory];

/** A rough likelihood of a place or category, to choose what the networks get to weigh. */
export function promiseOf({ sums }: Habit, { totals }: Habits): number {
  let promise = 0;
  for (const kernel of PROMISING) promise += shareOf(sums, totals, kernel);
  return promise / PROMISING.length;
}

/** 1 at an anchor that has all the weight, falling with distance. */
export function closenessTo(anchors: readonly Anchor[], place: Place): number {
  let closeness = 0;
  for (const [anchor, weight] of anchors) {
    const spread = 1 + chordKm(anchor, place) / 0.5;
    closeness += weight / (spread * spread) || 0;
  }
  return closeness;
}

function gather(scene: Pick<Scene, "view" | "query">): Situation {
  const present = presentOf(scene);
  const habits = measureHabits(present);
  const territory = best(habits.places, TERRITORY, ([, habit]) => promiseOf(habit, habits)).map(
    ([place, habit]): Anchor => [place, promiseOf(habit, habits)],
  );
  return {
    present,
    habits,
    rhythm: measureRhythm(present),
    onward: measureOnward(present),
    company: measureCompany(present),
    anchors: territory.slice(0, ANCHORS),
    territory,
  };
}

const situations = new SideSlot<object, Situation>();

export function situationOf(scene: Pick<Scene, "view" | "query">): Situation {
  return getOrCreate(situations, scene, () => gather(scene));
}
