import type { Tally } from "../../collections/tally.ts";
import type { Profile } from "../../domain/decisions.ts";
import { chordKm, distanceKm } from "../../domain/geo.ts";
import type { Place } from "../../domain/view.ts";
import { counted, formatDistance } from "../../domain/wording.ts";
import { type Crowd, measureCrowd } from "../evidence/crowd.ts";
import { type Habit, shareOf } from "../evidence/habits.ts";
import { KERNEL, type KernelName } from "../evidence/kernels.ts";
import { type PlaceStats, placeStatsOf } from "../evidence/place-stats.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import type { CategoryRhythm } from "../evidence/rhythm.ts";
import { closenessTo, weightAround } from "../evidence/weighted.ts";
import { peerPlacesOf } from "../peers.ts";
import { type Feature, feature, RHYTHM_FEATURES, squash, TIMING_FEATURES } from "./feature.ts";

export interface PlaceCandidate {
  place: Place;
  habit: Habit | undefined;
  categoryHabit: Habit | undefined;
  rhythm: CategoryRhythm;
  crowd: Crowd;
  stats: PlaceStats;
  /** From the user's last place; NaN when unknown. */
  awayKm: number;
  peerVisits: number;
  peerWeight: number;
}

export function describePlaces(pool: readonly Place[], evidence: QueryEvidence, profile: Profile | null) {
  const { now, habits, rhythm } = evidence;
  const peers = new Map(profile?.peerVisits.map(({ place, count }) => [place, count]));
  const peerPlaces = peerPlacesOf(now, profile);
  return pool.map((place): PlaceCandidate => {
    const arrivals = now.view.visitsTo(place);
    return {
      place,
      habit: habits.places.get(place),
      categoryHabit: habits.categories.get(place.category),
      rhythm: rhythm.of(place.category),
      crowd: measureCrowd(arrivals, now),
      stats: placeStatsOf(arrivals, now.view),
      awayKm: now.last ? chordKm(now.last.place, place) : Number.NaN,
      peerVisits: peers.get(place.id) ?? 0,
      peerWeight: peerPlaces.count(place),
    };
  });
}

const CATEGORY_KERNELS: KernelName[] = ["season", "fewVisits", "today", "routine"];

/** A place's share of some moves, held back where they are few. */
const rootShare = (moves: Tally<Place>, place: Place) => Math.sqrt((16 * moves.count(place)) / (moves.total + 1));

/** How much further from the place before last a candidate lies, for each km travelled: 1 is straight on. */
function onwardness({ place, awayKm }: PlaceCandidate, { now: { last } }: QueryEvidence): number {
  const origin = last?.previous?.place;
  return last && origin ? (chordKm(origin, place) - chordKm(origin, last.place)) / (awayKm + 0.1) : 0;
}

/** How far out of the way a candidate lies, on the way from the last place to one of the user's usual ones. */
function detour({ place, awayKm }: PlaceCandidate, { anchors, now: { last } }: QueryEvidence, rank: number): number {
  const goal = anchors[rank]?.place;
  return last && goal ? squash(10 * (awayKm + chordKm(place, goal) - chordKm(last.place, goal))) - 1 : 0;
}

function nearestOwnKm({ place }: PlaceCandidate, { territory }: QueryEvidence): number {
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
  feature("sameCategory", ({ place }, { now }) => Number(place.category === now.last?.place.category)),

  feature(
    "onward",
    ({ place }, { onward }) => squash(onward.counts.count(place)),
    ({ place }, { onward: { counts } }) =>
      counts.count(place) > 1 && `${counts.count(place)} of other people's last ${counts.total} moves from there`,
  ),
  feature("onwardShare", ({ place }, { onward }) => rootShare(onward.afterSameGap, place)),
  feature("onwardByRoute", ({ place }, { onward }) => rootShare(onward.afterSameRoute, place)),
  feature("originShare", ({ place }, { onward }) => rootShare(onward.origins, place)),
  feature("coVisitorsJustNow", ({ place }, { coVisitors }) => 2 * Math.sqrt(coVisitors.justNow.count(place))),
  feature("coVisitorsLately", ({ place }, { coVisitors }) => 2 * Math.sqrt(coVisitors.lately.count(place))),
  feature("nearCoVisitors", ({ place }, { coVisitorsNow }) => 2 * Math.sqrt(weightAround(coVisitorsNow, place, 0.4))),
  feature("coVisitorsNow", ({ place }, { coVisitors }) => 2 * Math.sqrt(coVisitors.now.count(place))),
  feature("coVisitorsUsual", ({ place }, { coVisitors }) => squash(coVisitors.usual.count(place))),

  feature(
    "distance",
    ({ awayKm }) => squash(20 * awayKm) - 2,
    ({ place, awayKm }, { now: { last } }) =>
      last &&
      place !== last.place &&
      awayKm < 2 &&
      `${formatDistance(distanceKm(last.place, place))} from the last visit`,
  ),
  feature("adjacent", ({ awayKm }) => 2 / (1 + 10 * awayKm)),
  feature("speed", ({ awayKm }, { now }) => (now.timed ? squash(awayKm / (now.gapHours + 0.02)) : 0)),
  feature("unusualMove", ({ awayKm }, { habits }) => Math.abs(2 * squash(awayKm) - habits.usualMove) / 2),
  feature("onwardness", onwardness),
  feature("closeToUsual", ({ place }, { anchors }) => 3 * Math.sqrt(Math.sqrt(closenessTo(anchors, place))) - 1),
  feature("amongOwn", ({ place }, { territory }) => 4 * Math.sqrt(weightAround(territory, place, 0.25))),
  feature("nearestOwn", (candidate, evidence) => squash(20 * nearestOwnKm(candidate, evidence)) - 1),
  feature("detour", (candidate, evidence) => detour(candidate, evidence, 0)),
  feature("secondDetour", (candidate, evidence) => detour(candidate, evidence, 1)),

  feature(
    "peerVisits",
    ({ peerVisits }) => squash(peerVisits),
    ({ peerVisits }) =>
      peerVisits > 1 && `at least ${counted(peerVisits, "visit")} by similar users at this time of day`,
  ),
  feature("peerWeight", ({ peerWeight }) => 3 * Math.sqrt(peerWeight)),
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

  feature("hourLift", ({ stats }, { now }) => Math.log(stats.byHour[Math.floor(now.hour)]!)),
  feature("dayLift", ({ stats: { weekendShare } }, { now }) =>
    Math.log(now.weekend ? weekendShare / 0.3 : (1 - weekendShare) / 0.7),
  ),
  feature("newcomers", ({ stats }) => 3 * stats.newcomerShare - 1),
  feature("newcomerRate", ({ stats }) => 2 * squash(stats.newcomerRate) - 1),
  feature("reach", ({ stats }) => stats.usualMove - 1),
  feature("soonShare", ({ stats }) => 4 * stats.soonShare - 1),
];
