import { labelOf } from "../../domain/prediction.ts";
import { formatHour } from "../../domain/time.ts";
import { counted } from "../../domain/wording.ts";
import type { QueryTime } from "./query-time.ts";
import type { Similarity } from "./similarities.ts";

/** A weighting of the user's past visits: the product of up to three similarities. */
export interface Kernel {
  similarities: [Similarity, Similarity?, Similarity?];
  /** Names the visits that it counts. Only kernels of all-or-nothing similarities have one, so every count is exact. */
  wording?: (total: number, now: QueryTime) => string | undefined;
}

const visits = (total: number) => counted(total, "visit");

/** Summed by place and by category, each kernel gives two features: a log count and a share. */
export const KERNELS = {
  all: { similarities: ["any"], wording: visits },
  season: { similarities: ["season"] },
  fortnight: { similarities: ["fortnight"] },
  days: { similarities: ["days"] },
  hours: { similarities: ["hours"] },
  lastWeek: { similarities: ["lastWeek"], wording: (total) => `${visits(total)} in the past 7 days` },
  fewVisits: { similarities: ["fewVisits"] },
  manyVisits: { similarities: ["manyVisits"] },
  today: { similarities: ["today"] },
  repeats: { similarities: ["repeatThatDay", "season"] },

  minutes: { similarities: ["sameMinutes", "season"] },
  partOfDay: { similarities: ["samePartOfDay", "season"] },
  routine: { similarities: ["sameHalfHour", "sameKindOfDay", "season"] },
  recentRoutine: { similarities: ["samePartOfDay", "sameKindOfDay", "fortnight"] },
  weeklyRoutine: { similarities: ["samePartOfDay", "sameWeekday", "season"] },
  thisHour: {
    similarities: ["withinAnHour", "sameKindOfDay"],
    wording: (total, { timed, weekend, hour }) =>
      timed
        ? `${counted(total, weekend ? "weekend visit" : "weekday visit")} within an hour of ${formatHour(hour)}`
        : undefined,
  },

  afterPlace: {
    similarities: ["afterPlace"],
    wording: (total, { last }) => last && `${visits(total)} straight after ${labelOf(last.place)}`,
  },
  afterPlaceAndGap: { similarities: ["afterPlace", "afterSameGap", "season"] },
  afterTwoPlaces: { similarities: ["afterTwoPlaces", "afterSameGap"] },
  afterCategory: { similarities: ["afterCategory", "afterSameGap", "season"] },
  afterNearby: { similarities: ["afterNearby", "afterSameGap", "samePartOfDay"] },
  afterGap: { similarities: ["afterSameGap", "season"] },
  afterGapAtThisTime: { similarities: ["afterSameGap", "samePartOfDay", "season"] },
  beforePlace: { similarities: ["beforePlace", "season"] },
  dayOpening: { similarities: ["sameDayOpening", "sameHalfHour", "season"] },
  daySoFar: { similarities: ["sameDaySoFar", "samePartOfDay", "season"] },
} satisfies Record<string, Kernel>;

export type KernelName = keyof typeof KERNELS;
export const KERNEL_NAMES = Object.keys(KERNELS) as KernelName[];
export const KERNEL = Object.fromEntries(KERNEL_NAMES.map((name, at) => [name, at])) as Record<KernelName, number>;
