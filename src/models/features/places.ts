import type { Profile } from "../../core/decisions.ts";
import { chordKm, distanceKm } from "../../core/geo.ts";
import type { Place } from "../../core/view.ts";
import { counted, formatDistance } from "../../core/wording.ts";
import { type Crowd, measureCrowd } from "../evidence/crowd.ts";
import { type Habit, shareOf } from "../evidence/habits.ts";
import { KERNEL, type KernelName } from "../evidence/kernels.ts";
import type { CategoryRhythm } from "../evidence/rhythm.ts";
import { closenessTo, type Situation } from "../evidence/situation.ts";
import { type Feature, feature, RHYTHM_FEATURES, squash, TIMING_FEATURES } from "./feature.ts";

export interface PlaceCandidate {
  place: Place;
  habit: Habit | undefined;
  categoryHabit: Habit | undefined;
  rhythm: CategoryRhythm;
  crowd: Crowd;
  /** From the user's last place; NaN when unknown. */
  awayKm: number;
  peerVisits: number;
}

export function describePlaces(pool: readonly Place[], situation: Situation, profile: Profile | null) {
  const { present, habits, rhythm } = situation;
  const peers = new Map(profile?.peerVisits.map(({ place, count }) => [place, count]));
  return pool.map(
    (place): PlaceCandidate => ({
      place,
      habit: habits.places.get(place),
      categoryHabit: habits.categories.get(place.category),
      rhythm: rhythm.of(place.category),
      crowd: measureCrowd(place, present),
      awayKm: present.last ? chordKm(present.last.place, place) : Number.NaN,
      peerVisits: peers.get(place.id) ?? 0,
    }),
  );
}

const CATEGORY_KERNELS: KernelName[] = ["season", "fewVisits", "today", "routine", "afterCategory"];

/** How much further from the place before last a candidate lies, for each km travelled: 1 is straight on. */
function onwardness({ place, awayKm }: PlaceCandidate, { present: { last } }: Situation): number {
  const origin = last?.previous?.place;
  return last && origin ? (chordKm(origin, place) - chordKm(origin, last.place)) / (awayKm + 0.1) : 0;
}

/** In the order in which their reasons are offered. */
export const PLACE_FEATURES: Feature<PlaceCandidate>[] = [
  ...TIMING_FEATURES,
  ...RHYTHM_FEATURES,
  ...CATEGORY_KERNELS.map((name) => {
    const kernel = KERNEL[name];
    return feature<PlaceCandidate>(
      `${name}CategoryShare`,
      ({ categoryHabit }, { habits }) => 2 * Math.sqrt(shareOf(categoryHabit?.sums, habits.totals, kernel)),
    );
  }),
  feature("shareOfCategory", ({ habit, categoryHabit }) =>
    categoryHabit ? 2 * shareOf(habit?.sums, categoryHabit.sums, KERNEL.season) : 0,
  ),
  feature("sameCategory", ({ place }, { present }) => Number(place.category === present.last?.place.category)),

  feature(
    "onward",
    ({ place }, { onward }) => squash(onward.counts.count(place)),
    ({ place }, { onward: { counts } }) =>
      counts.count(place) > 1 && `${counts.count(place)} of other people's last ${counts.total} moves from there`,
  ),
  feature("onwardShare", ({ place }, { onward: { afterSameGap } }) =>
    Math.sqrt((16 * afterSameGap.count(place)) / (afterSameGap.total + 1)),
  ),
  feature("onwardLately", ({ place }, { onward }) => 2 * Math.sqrt(onward.lately.count(place))),
  feature("companyNow", ({ place }, { company }) => 2 * Math.sqrt(company.now.count(place))),
  feature("companyHaunt", ({ place }, { company }) => squash(company.haunts.count(place))),

  feature(
    "distance",
    ({ awayKm }) => squash(20 * awayKm) - 2,
    ({ place, awayKm }, { present: { last } }) =>
      last &&
      place !== last.place &&
      awayKm < 2 &&
      `${formatDistance(distanceKm(last.place, place))} from the last visit`,
  ),
  feature("adjacent", ({ awayKm }) => 2 / (1 + 10 * awayKm)),
  feature("speed", ({ awayKm }, { present }) => (present.timed ? squash(awayKm / (present.gapHours + 0.02)) : 0)),
  feature("unusualMove", ({ awayKm }, { habits }) => Math.abs(2 * squash(awayKm) - habits.usualMove) / 2),
  feature("onwardness", onwardness),
  feature("closeToUsual", ({ place }, { anchors }) => 3 * Math.sqrt(Math.sqrt(closenessTo(anchors, place))) - 1),

  feature(
    "peerVisits",
    ({ peerVisits }) => squash(peerVisits),
    ({ peerVisits }) =>
      peerVisits > 1 && `at least ${counted(peerVisits, "visit")} by similar users at this time of day`,
  ),
  feature(
    "popularity",
    ({ crowd }) => squash(crowd.visits) - 1,
    ({ crowd, habit }) => !habit && `${counted(crowd.visits, "visit")} by anyone so far`,
  ),
  feature("placeAge", ({ crowd }) => squash(crowd.ageDays) - 2),
  feature("others", ({ crowd }) => crowd.others / 8),
  feature("turnover", ({ crowd }) => crowd.turnover / 8),
  feature("crowdLastHour", ({ crowd }) => 2 * Math.sqrt(crowd.lastHour)),
  feature("crowdLastDay", ({ crowd }) => Math.sqrt(crowd.lastDay)),
  feature("crowdLastFortnight", ({ crowd }) => Math.sqrt(crowd.lastFortnight) / 2),
  feature("crowdAtThisTime", ({ crowd }) => 3 * Math.sqrt((crowd.atThisTime + 0.2) / (crowd.others + 1)) - 1),
  feature("crowdOnThisKindOfDay", ({ crowd }) => (2 * (crowd.onThisKindOfDay + 0.5)) / (crowd.others + 1) - 1),
];
