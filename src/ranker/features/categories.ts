import { Tally } from "../../collections/tally.ts";
import type { Profile } from "../../domain/decisions.ts";
import { chordKm } from "../../domain/geo.ts";
import type { Place } from "../../domain/view.ts";
import { counted } from "../../domain/wording.ts";
import type { CategoryHabit } from "../evidence/habits.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import type { CategoryRhythm } from "../evidence/rhythm.ts";
import { type Feature, feature, RHYTHM_FEATURES, squash, TIMING_FEATURES } from "./feature.ts";

export interface CategoryCandidate {
  category: string;
  habit: CategoryHabit | undefined;
  rhythm: CategoryRhythm;
  peerVisits: number;
  onwardShare: number;
  coVisitorsNow: number;
}

function byCategory(places: Tally<Place>): Tally<string> {
  const categories = new Tally<string>();
  for (const [place, amount] of places) categories.add(place.category, amount);
  return categories;
}

export function describeCategories(categories: string[], evidence: QueryEvidence, profile: Profile | null) {
  const peers = new Tally<string>();
  for (const { category, count } of profile?.peerVisits ?? []) peers.add(category, count);
  const onward = byCategory(evidence.onward.afterSameGap);
  const coVisitors = byCategory(evidence.coVisitors.now);
  return categories.map(
    (category): CategoryCandidate => ({
      category,
      habit: evidence.habits.categories.get(category),
      rhythm: evidence.rhythm.of(category),
      peerVisits: peers.count(category),
      onwardShare: onward.count(category) / (onward.total + 1),
      coVisitorsNow: coVisitors.count(category),
    }),
  );
}

function nearestOwnKm({ habit }: CategoryCandidate, { now: { last } }: QueryEvidence): number {
  let nearest = Infinity;
  for (const place of habit?.places ?? []) {
    if (last && place !== last.place) nearest = Math.min(nearest, chordKm(place, last.place));
  }
  return nearest;
}

export const CATEGORY_FEATURES: Feature<CategoryCandidate>[] = [
  ...TIMING_FEATURES,
  ...RHYTHM_FEATURES,
  feature("ownPlaces", ({ habit }) => squash(habit?.places.length ?? 0)),
  feature("ownPlaceNear", (candidate, evidence) => 2 / Math.sqrt(1 + 4 * nearestOwnKm(candidate, evidence))),
  feature(
    "peerVisits",
    ({ peerVisits }) => squash(peerVisits),
    ({ peerVisits }) =>
      peerVisits > 1 && `at least ${counted(peerVisits, "visit")} by similar users at this time of day`,
  ),
  feature("onwardShare", ({ onwardShare }) => 3 * Math.sqrt(onwardShare)),
  feature("coVisitorsNow", ({ coVisitorsNow }) => 2 * Math.sqrt(coVisitorsNow)),
];
