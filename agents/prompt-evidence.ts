import { Tally } from "../src/collections/tally.ts";
import type { Categories, Profile, RankedPlace } from "../src/domain/decisions.ts";
import type { Scene } from "../src/domain/scene.ts";
import { tripUpTo } from "../src/domain/trips.ts";
import type { Place } from "../src/domain/view.ts";
import { shortlistPeers } from "../src/ranker/peers.ts";

const NEARBY_PLACES = 100;

/** What nearly every prompt says: the time asked about, and the last `visits` visits of the current trip. */
export function occasionOf({ view, query: { user, atMs, offsetMin } }: Scene, visits: number) {
  const last = view.visitsBy(user).at(-1);
  const leftMs = last ? view.endOf(last) : null;
  return { target: atMs === null ? null : { atMs, offsetMin }, last, leftMs, trip: tripUpTo(last, visits) };
}

/** The categories that a model may choose from: the user's most visited, those `suggested`, then what is around. */
export function categoryMenu({ view, query }: Scene, suggested: string[], size: number): string[] {
  const stops = view.visitsBy(query.user).last(Infinity);
  const around = [
    ...(stops.length > 0 ? view.nearest(stops.at(-1)!.place, NEARBY_PLACES) : []),
    ...view
      .visits()
      .last(NEARBY_PLACES)
      .map(({ place }) => place),
  ];
  const commonest = (places: { category: string }[]) =>
    Tally.of(places, ({ category }) => category)
      .top(size)
      .map(([category]) => category);
  const own = commonest(stops.map(({ place }) => place));
  return [...new Set([...own.slice(0, Math.round(0.7 * size)), ...suggested, ...own, ...commonest(around)])].slice(
    0,
    size,
  );
}

/**
 * A model's order, with the local engine's filling in after it. A model gives no probabilities, so each rank keeps
 * the one that the local engine gave to that rank.
 */
function inModelOrder(picks: string[], local: [key: string, probability: number][]): [string, number][] {
  const keys = new Set([...picks, ...local.map(([key]) => key)]);
  return [...keys].slice(0, Math.max(picks.length, local.length)).map((key, at) => [key, local[at]?.[1] ?? 0]);
}

export function categoriesInModelOrder(picks: string[], local: Categories): Categories {
  const order = inModelOrder(
    picks,
    local.map(({ category, probability }) => [category, probability]),
  );
  return order.map(([category, probability]) => ({ category, probability }));
}

export function placesInModelOrder(picks: { id: string; reason?: string }[], local: RankedPlace[]): RankedPlace[] {
  const order = inModelOrder(
    picks.map(({ id }) => id),
    local.map(({ id, probability }) => [id, probability]),
  );
  return order.map(([id, probability]) => {
    const said = picks.find((pick) => pick.id === id)?.reason;
    const counted = local.find((place) => place.id === id)?.reasons ?? [];
    return { id, probability, reasons: said ? [modelSays(said), ...counted] : counted };
  });
}

/** Computed reasons are true by construction. A model's are not checked, so they are marked as its own. */
export function modelSays(text: string): string {
  return `the model says: ${text}`;
}

/** The places that the view knows among these ids, each once. */
export function placesOf({ view }: Scene, ids: string[]): Place[] {
  return [...new Set(ids)].flatMap((id) => view.place(id) ?? []);
}

export function withPlaces({ view }: Scene, ranked: RankedPlace[]) {
  return ranked.flatMap(({ id, ...rest }) => {
    const place = view.place(id);
    return place ? [{ place, ...rest }] : [];
  });
}

/** A profile keeps peers anonymous, so whatever was derived from them is filed under everyone who could be one. */
export function possiblePeers({ view, query }: Scene, profile: Profile | null): string[] {
  return profile?.peers.length ? shortlistPeers(view, query.user).map(({ footprint }) => footprint.upTo.user) : [];
}
