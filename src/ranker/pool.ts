import { best } from "../collections/sorted.ts";
import { getOrCreate, type Tally } from "../collections/tally.ts";
import type { Categories, Profile } from "../domain/decisions.ts";
import type { Place, Stop } from "../domain/view.ts";
import { hotspotsIn } from "./evidence/crowd.ts";
import { HABIT_WINDOW } from "./evidence/habits.ts";
import type { QueryEvidence } from "./evidence/query-evidence.ts";
import { bump } from "./evidence/query-time.ts";
import { snapshotOf, walkBack } from "./evidence/snapshot.ts";
import { closenessTo, type Weighted } from "./evidence/weighted.ts";
import { peerPlacesOf } from "./peers.ts";

/** The most places from each source. With the row for "somewhere else", pools fill the network's 96 or 192 rows. */
export const POOL_SIZES = {
  usual: { total: 95, own: 60, onward: 8, nearest: 10, peerPlaces: 3, origins: 2, nearAnchor: 0 },
  wide: { total: 191, own: 80, onward: 24, nearest: 24, peerPlaces: 16, origins: 6, nearAnchor: 4 },
};
const NEW_POOL_SIZES: typeof POOL_SIZES = {
  usual: { total: 95, own: 0, onward: 12, nearest: 24, peerPlaces: 18, origins: 6, nearAnchor: 4 },
  wide: { total: 191, own: 0, onward: 24, nearest: 48, peerPlaces: 36, origins: 12, nearAnchor: 8 },
};

export interface PoolRequest {
  wide: boolean;
  /** Only places that the user has never been to. */
  onlyNew: boolean;
  profile: Profile | null;
  /** The planned categories, which steer the search for places that the user has not been to. */
  categories: Categories;
  /** A category whose places must be looked for. */
  focus?: string | null;
  /** Places to weigh whatever the evidence, such as those of an earlier attempt. */
  include?: readonly Place[];
}

const FOCUS_PLACES = 8;

/** The places worth weighing: the user's own, then where others go next, then what is near, popular and planned. */
export function buildPool(evidence: QueryEvidence, request: PoolRequest): Place[] {
  const { now, habits, onward, coVisitors, own, anchors } = evidence;
  const { view, last } = now;
  const size = (request.onlyNew ? NEW_POOL_SIZES : POOL_SIZES)[request.wide ? "wide" : "usual"];
  const peerPlaces = peerPlacesOf(now, request.profile);
  const isBarred = request.onlyNew ? visitedBy(evidence) : () => false;
  const pool = new Set<Place>(request.include?.filter((place) => !isBarred(place)));
  const add = (places: Iterable<Place | undefined>, count: number) => {
    const limit = Math.min(size.total, pool.size + count);
    for (const place of places) if (place && pool.size < limit && !isBarred(place)) pool.add(place);
  };
  const keys = (entries: (readonly [Place, unknown])[]) => entries.map(([place]) => place);
  const placesOf = (weighted: Weighted[]) => weighted.map(({ place }) => place);

  const near = last ? [{ place: last.place, weight: 0.02 }] : [];
  // What must be included takes the room of the user's least likely places, so that the other sources keep theirs.
  const ownRoom = request.wide ? size.own : Math.max(size.own / 2, size.own - pool.size);
  add(placesOf(best(own, size.own, ({ place, weight }) => weight + closenessTo(near, place))), ownRoom);
  add(request.profile?.places.map((id) => view.place(id)) ?? [], Infinity);
  add(keys(coVisitors.now.top(6)), 4);
  add(keys(coVisitors.lately.top(4)), 2);
  add(keys(onward.afterSameGap.top(2 * size.onward)), size.onward);
  if (last) add(view.nearest(last.place, size.nearest), size.nearest);
  add(peerPlaces.keys(), size.peerPlaces);
  add(keys(onward.origins.top(3 * size.origins)), size.origins);
  for (const { place } of anchors.slice(0, 3)) add(view.nearest(place, 2 * size.nearAnchor), size.nearAnchor);
  add(request.profile?.peerVisits.map(({ place }) => view.place(place)) ?? [], 2);

  const hotspots = hotspotsAround(evidence, request).filter(({ place }) => !pool.has(place) && !isBarred(place));
  const appeal = appealOf(evidence, request.categories, peerPlaces);
  if (request.focus) {
    add(habits.categories.get(request.focus)?.places.toReversed() ?? [], FOCUS_PLACES);
    const focused = hotspots.filter(({ place }) => place.category === request.focus);
    add(placesOf(best(focused, FOCUS_PLACES, appeal)), FOCUS_PLACES);
  }
  add(placesOf(best(hotspots, size.total - pool.size, appeal)), Infinity);
  // Where the user's surroundings are thin or unknown, the latest visits anywhere fill what is left.
  const everyone = view.visits();
  for (let back = 1; pool.size < size.total && back <= Math.min(everyone.length, 4 * size.total); back++) {
    add([everyone.at(-back)?.place], 1);
  }
  return [...pool];
}

function hotspotsAround({ now, anchors }: QueryEvidence, { profile, wide }: PoolRequest): Weighted[] {
  const { view, last } = now;
  const start = last ?? view.visits().at(-1);
  const cells = new Set([
    ...(start ? [start.place.cell] : []),
    ...anchors.slice(0, 2).map(({ place }) => place.cell),
    ...(profile?.area.slice(0, wide ? 5 : 1) ?? []),
  ]);
  const hotspots: Weighted[][] = [...cells].map((cell) => hotspotsIn(cell, view).slice(0, wide ? Infinity : 160));
  return ([] as Weighted[]).concat(...hotspots);
}

/** Popularity, also among peers, times closeness times how well the category fits the plan and the hour. */
function appealOf(
  { now, anchors, rhythm }: QueryEvidence,
  categories: Categories,
  peerPlaces: Tally<Place>,
): (hotspot: Weighted) => number {
  const stayingNear = 0.1 + 2 * bump(now.gapHours, 1.5);
  const around = now.last ? [{ place: now.last.place, weight: stayingNear }, ...anchors] : [];
  const planned = new Map(categories.map(({ category, probability }) => [category, probability]));
  const fits = new Map<string, number>();
  const fitOf = (category: string) => {
    const { share, hourLift } = rhythm.of(category);
    return hourLift * Math.min(4, 1 + (planned.get(category) ?? 0) / share) ** 0.5;
  };
  return ({ place, weight: draw }) =>
    draw *
    draw *
    (1 + 15 * peerPlaces.count(place)) *
    (closenessTo(around, place) + 0.002) *
    getOrCreate(fits, place.category, fitOf);
}

const placesUpTo = (upTo: Stop) => new Set(walkBack(upTo, Infinity).map(({ place }) => place));

/** Whether the user has ever been to a place, also before the visits that habits are read from. */
export function visitedBy({ now, habits }: QueryEvidence): (place: Place) => boolean {
  const trail = now.view.visitsBy(now.user);
  if (trail.length <= HABIT_WINDOW) return (place) => habits.places.has(place);
  // The visits since the snapshot are all among those of the habits.
  const earlier = now.view.derive(snapshotOf(trail, 2 ** Math.floor(Math.log2(HABIT_WINDOW)))!, placesUpTo);
  return (place) => habits.places.has(place) || earlier.has(place);
}
