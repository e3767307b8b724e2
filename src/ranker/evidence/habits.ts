import { chordKm } from "../../domain/geo.ts";
import type { Place, Stop } from "../../domain/view.ts";
import { KERNEL_NAMES, KERNELS, type Kernel } from "./kernels.ts";
import type { QueryTime } from "./query-time.ts";
import { measureSimilarities, SIMILARITY, SIMILARITY_COUNT } from "./similarities.ts";

/** Only this many of a user's visits are read, so a prediction costs the same however long the history is. */
export const HABIT_WINDOW = 1000;

const KERNEL_COUNT = KERNEL_NAMES.length;
const factorsAt = (position: number) =>
  Uint8Array.from(Object.values<Kernel>(KERNELS), ({ similarities }) => SIMILARITY[similarities[position] ?? "any"]);
const [FIRST, SECOND, THIRD] = [factorsAt(0), factorsAt(1), factorsAt(2)];

/** A group of the user's visits: those to one place, or to one category. */
export interface Habit {
  /** The sum of each kernel, indexed by `KERNEL`. */
  sums: number[];
  first: Stop;
  latest: Stop;
  beforeLatest: Stop | undefined;
}

export interface CategoryHabit extends Habit {
  places: Place[];
}

export interface Habits {
  stops: Stop[];
  /** A row for each of `stops`. */
  similarities: Float32Array;
  places: Map<Place, Habit>;
  categories: Map<string, CategoryHabit>;
  /** Kernel sums over all visits, and over those that were the first to their place. */
  totals: number[];
  firstVisits: number[];
  /** The mean of log(1 + km) over moves that followed a gap like the present one. */
  usualMove: number;
}

const ZEROS = Array.from({ length: KERNEL_COUNT }, () => 0.5).fill(0);

function addTo(sums: number[], amounts: readonly number[]): void {
  for (let kernel = 0; kernel < KERNEL_COUNT; kernel++) sums[kernel]! += amounts[kernel]!;
}

/** Weighs each of the user's past visits by every kernel, and sums the weights by place and by category. */
export function measureHabits(now: QueryTime): Habits {
  const stops = now.view.visitsBy(now.user).last(HABIT_WINDOW);
  const similarities = measureSimilarities(stops, now);
  const places = new Map<Place, Habit>();
  const firstVisits = ZEROS.slice();
  let moves = 0;
  let moveWeights = 0.01;

  stops.forEach((stop, index) => {
    const at = index * SIMILARITY_COUNT;
    const known = places.get(stop.place);
    const sums = known?.sums ?? ZEROS.slice();
    for (let kernel = 0; kernel < KERNEL_COUNT; kernel++) {
      sums[kernel]! +=
        similarities[at + FIRST[kernel]!]! * similarities[at + SECOND[kernel]!]! * similarities[at + THIRD[kernel]!]!;
    }
    if (known) {
      known.beforeLatest = known.latest;
      known.latest = stop;
    } else {
      places.set(stop.place, { sums, first: stop, latest: stop, beforeLatest: undefined });
      addTo(firstVisits, sums);
    }
    const weight = similarities[at + SIMILARITY.afterSameGap]!;
    if (stop.previous && weight > 0.1) {
      moves += weight * (Math.log(1 + chordKm(stop.previous.place, stop.place)) || 0);
      moveWeights += weight;
    }
  });

  const categories = groupByCategory(places);
  const totals = ZEROS.slice();
  for (const { sums } of categories.values()) addTo(totals, sums);
  return { stops, similarities, places, categories, totals, firstVisits, usualMove: moves / moveWeights };
}

function groupByCategory(places: Map<Place, Habit>): Map<string, CategoryHabit> {
  const categories = new Map<string, CategoryHabit>();
  for (const [place, { sums, first, latest, beforeLatest }] of places) {
    const group = categories.get(place.category);
    if (!group) {
      categories.set(place.category, { sums: sums.slice(), first, latest, beforeLatest, places: [place] });
      continue;
    }
    addTo(group.sums, sums);
    group.places.push(place);
    group.beforeLatest = later(
      latest.ordinal > group.latest.ordinal ? group.latest : latest,
      beforeLatest,
      group.beforeLatest,
    );
    group.latest = later(latest, group.latest);
  }
  return categories;
}

function later(stop: Stop, other: Stop | undefined, third?: Stop): Stop {
  const winner = other && other.ordinal > stop.ordinal ? other : stop;
  return third ? later(winner, third) : winner;
}

/** A group's part of a kernel's weight, shrunk towards zero where the kernel found little. */
export function shareOf(sums: readonly number[] | undefined, totals: readonly number[], kernel: number): number {
  return sums ? sums[kernel]! / (totals[kernel]! + 0.05) : 0;
}
