import { labelOf } from "../../domain/prediction.ts";
import { formatHour } from "../../domain/time.ts";
import { counted } from "../../domain/wording.ts";
import type { Echo } from "./echoes.ts";
import type { Present } from "./present.ts";

/** A weighting of the user's past visits: the product of up to three echoes. */
export interface Kernel {
  echoes: [Echo, Echo?, Echo?];
  /** Names the visits that it counts. Only kernels of all-or-nothing echoes have one, so every count is exact. */
  wording?: (total: number, present: Present) => string | undefined;
}

const visits = (total: number) => counted(total, "visit");

/** Summed by place and by category, each kernel gives two features: a log count and a share. */
export const KERNELS = {
  all: { echoes: ["any"], wording: visits },
  season: { echoes: ["season"] },
  fortnight: { echoes: ["fortnight"] },
  days: { echoes: ["days"] },
  hours: { echoes: ["hours"] },
  lastWeek: { echoes: ["lastWeek"], wording: (total) => `${visits(total)} in the past 7 days` },
  fewVisits: { echoes: ["fewVisits"] },
  manyVisits: { echoes: ["manyVisits"] },
  today: { echoes: ["today"] },
  repeats: { echoes: ["repeatThatDay", "season"] },

  minutes: { echoes: ["sameMinutes", "season"] },
  partOfDay: { echoes: ["samePartOfDay", "season"] },
  routine: { echoes: ["sameHalfHour", "sameKindOfDay", "season"] },
  recentRoutine: { echoes: ["samePartOfDay", "sameKindOfDay", "fortnight"] },
  weeklyRoutine: { echoes: ["samePartOfDay", "sameWeekday", "season"] },
  thisHour: {
    echoes: ["withinAnHour", "sameKindOfDay"],
    wording: (total, { timed, weekend, hour }) =>
      timed
        ? `${counted(total, weekend ? "weekend visit" : "weekday visit")} within an hour of ${formatHour(hour)}`
        : undefined,
  },

  afterPlace: {
    echoes: ["afterPlace"],
    wording: (total, { last }) => last && `${visits(total)} straight after ${labelOf(last.place)}`,
  },
  afterPlaceAndGap: { echoes: ["afterPlace", "afterSameGap", "season"] },
  afterTwoPlaces: { echoes: ["afterTwoPlaces", "afterSameGap"] },
  afterCategory: { echoes: ["afterCategory", "afterSameGap", "season"] },
  afterNearby: { echoes: ["afterNearby", "afterSameGap", "samePartOfDay"] },
  afterGap: { echoes: ["afterSameGap", "season"] },
  afterGapAtThisTime: { echoes: ["afterSameGap", "samePartOfDay", "season"] },
  beforePlace: { echoes: ["beforePlace", "season"] },
  dayOpening: { echoes: ["sameDayOpening", "sameHalfHour", "season"] },
  daySoFar: { echoes: ["sameDaySoFar", "samePartOfDay", "season"] },
} satisfies Record<string, Kernel>;

export type KernelName = keyof typeof KERNELS;
export const KERNEL_NAMES = Object.keys(KERNELS) as KernelName[];
export const KERNEL = Object.fromEntries(KERNEL_NAMES.map((name, at) => [name, at])) as Record<KernelName, number>;
