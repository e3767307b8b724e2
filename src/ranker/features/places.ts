import type { Tally } from "../../collections/tally.ts";
import type { Profile } from "../../domain/decisions.ts";
import { chordKm, distanceKm } from "../../domain/geo.ts";
import type { Place } from "../../domain/view.ts";
import { counted, formatDistance } from "../../domain/wording.ts";
import { type Character, characterOf } from "../evidence/character.ts";
import { type Crowd, measureCrowd } from "../evidence/crowd.ts";
import { type Habit, shareOf } from "../evidence/habits.ts";
import { KERNEL, type KernelName } from "../evidence/kernels.ts";
import type { CategoryRhythm } from "../evidence/rhythm.ts";
import type { Situation } from "../evidence/situation.ts";
import { closenessTo, weightAround } from "../evidence/weighted.ts";
import { peerHaunts } from "../peers.ts";
import { type Feature, feature, RHYTHM_FEATURES, squash, TIMING_FEATURES } from "./feature.ts";

export interface PlaceCandidate {
  place: Place;
  habit: Habit | undefined;
  categoryHabit: Habit | undefined;
  rhythm: CategoryRhythm;
  crowd: Crowd;
  character: Character;
  /** From the user's last place; NaN when unknown. */
  awayKm: number;
  peerVisits: number;
  peerHaunt: number;
}

export function describePlaces(pool: readonly Place[], situation: Situation, profile: Profile | null) {
  const { present, habits, rhythm } = situation;
  const peers = new Map(profile?.peerVisits.map(({ place, count }) => [place, count]));
  const haunts = peerHaunts(present, profile);
  return pool.map((place): PlaceCandidate => {
    const arrivals = present.view.visitsTo(place);
    return {
      place,
      habit: habits.places.get(place),
      categoryHabit: habits.categories.get(place.category),
      rhythm: rhythm.of(place.category),
      crowd: measureCrowd(arrivals, present),
      character: characterOf(arrivals, present.view),
      awayKm: present.last ? chordKm(present.last.place, place) : Number.NaN,
      peerVisits: peers.get(place.id) ?? 0,
      peerHaunt: haunts.count(place),
    };
  });
}

const CATEGORY_KERNELS: KernelName[] = ["season", "fewVisits", "today", "routine"];

/** A place's share of some moves, held back where they are few. */
const rootShare = (moves: Tally<Place>, place: Place) => Math.sqrt((16 * moves.count(place)) / (moves.total + 1));

/** How much further from the place before last a candidate lies, for each km travelled: 1 is straight on. */
function onwardness({ place, awayKm }: PlaceCandidate, { present: { last } }: Situation): number {
  const origin = last?.previous?.place;
  return last && origin ? (chordKm(origin, place) - chordKm(origin, last.place)) / (awayKm + 0.1) : 0;
}

/** How far out of the way a candidate lies, on the way from the last place to one of the user's usual ones. */
function detour({ place, awayKm }: PlaceCandidate, { anchors, present: { last } }: Situation, rank: number): number {
  const goal = anchors[rank]?.place;
  return last && goal ? squash(10 * (awayKm + chordKm(place, goal) - chordKm(last.place, goal))) - 1 : 0;
}

function nearestOwnKm({ place }: PlaceCandidate, { territory }: Situation): number {
  let nearest = Infinity;
  for (const { place: own } of territory) if (own !== place) nearest = Math.min(nearest, chordKm(own, place));
  return nearest;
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
  feature("onwardShare", ({ place }, { onward }) => rootShare(onward.afterSameGap, place)),
  feature("onwardByRoute", ({ place }, { onward }) => rootShare(onward.afterSameRoute, place)),
  feature("originShare", ({ place }, { onward }) => rootShare(onward.origins, place)),
  feature("companyJustNow", ({ place }, { company }) => 2 * Math.sqrt(company.justNow.count(place))),
  feature("companyLately", ({ place }, { company }) => 2 * Math.sqrt(company.lately.count(place))),
  feature("nearCompany", ({ place }, { companyNow }) => 2 * Math.sqrt(weightAround(companyNow, place, 0.4))),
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
  feature("amongOwn", ({ place }, { territory }) => 4 * Math.sqrt(weightAround(territory, place, 0.25))),
  feature("nearestOwn", (candidate, situation) => squash(20 * nearestOwnKm(candidate, situation)) - 1),
  feature("detour", (candidate, situation) => detour(candidate, situation, 0)),
  feature("secondDetour", (candidate, situation) => detour(candidate, situation, 1)),

  feature(
    "peerVisits",
    ({ peerVisits }) => squash(peerVisits),
    ({ peerVisits }) =>
      peerVisits > 1 && `at least ${counted(peerVisits, "visit")} by similar users at this time of day`,
  ),
  feature("peerHaunt", ({ peerHaunt }) => 3 * Math.sqrt(peerHaunt)),
  feature(
    "popularity",
    ({ crowd }) => squash(crowd.visits) - 1,
    ({ crowd, habit }) => !habit && `${counted(crowd.visits, "visit")} by anyone so far`,
  ),
  feature("others", ({ crowd }) => crowd.others / 4),
  feature("turnover", ({ crowd }) => crowd.turnover / 4),
  feature("crowdLastMinutes", ({ crowd }) => 2 * Math.sqrt(crowd.lastMinutes)),
  feature("crowdLastHour", ({ crowd }) => 2 * Math.sqrt(crowd.lastHour)),
  feature("crowdLastDay", ({ crowd }) => Math.sqrt(crowd.lastDay)),
  feature("crowdLastFortnight", ({ crowd }) => Math.sqrt(crowd.lastFortnight) / 2),
  feature("crowdAtThisTime", ({ crowd }) => 3 * Math.sqrt((crowd.atThisTime + 0.2) / (crowd.others + 1)) - 1),

  feature("hourLift", ({ character }, { present }) => Math.log(character.byHour[Math.floor(present.hour)]!)),
  feature("dayLift", ({ character: { weekendShare } }, { present }) =>
    Math.log(present.weekend ? weekendShare / 0.3 : (1 - weekendShare) / 0.7),
  ),
  feature("newcomers", ({ character }) => 3 * character.newcomerShare - 1),
  feature("newcomerRate", ({ character }) => 2 * squash(character.newcomerRate) - 1),
  feature("reach", ({ character }) => character.usualMove - 1),
  feature("soonShare", ({ character }) => 4 * character.soonShare - 1),
];
