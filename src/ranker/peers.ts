import { z } from "zod";
import { best } from "../collections/sorted.ts";
import { Tally } from "../collections/tally.ts";
import type { Profile } from "../domain/decisions.ts";
import type { Place, Stop, View } from "../domain/view.ts";
import type { QueryTime } from "./evidence/query-time.ts";
import { snapshotOf, walkBack } from "./evidence/snapshot.ts";

const FOOTPRINT_VISITS = 256;
const REFRESH = 32;
const SHORTLIST = 32;
const PEER_PLACES = 48;

export const peerOptionsSchema = z.strictObject({
  count: z.int().min(0).max(SHORTLIST).default(5).describe("k in IntentPOI eq. 8."),
  alpha: z.number().min(0).max(1).default(0.5).describe("The weight of profile against geography in eq. 7."),
  windowMin: z.number().min(0).max(720).default(30).describe("How near in time of day a peer's visit must be."),
});
export type PeerOptions = z.infer<typeof peerOptionsSchema>;

/** A user's habits at a fixed snapshot of their history. */
export interface Footprint {
  /** The last visit that it covers. */
  upTo: Stop;
  cells: Tally<string>;
  places: Tally<Place>;
  categories: Tally<string>;
  hours: Tally<number>;
}

export function footprintUpTo(upTo: Stop): Footprint {
  const stops = walkBack(upTo, FOOTPRINT_VISITS);
  const places = Tally.of(stops, ({ place }) => place);
  const [cells, categories] = [new Tally<string>(), new Tally<string>()];
  places.forEach((count, { cell, category }) => {
    cells.add(cell, count);
    categories.add(category, count);
  });
  return { upTo, cells, places, categories, hours: Tally.of(stops, ({ hour }) => Math.floor(hour)) };
}

export function footprintOf(view: View, user: string): Footprint | undefined {
  const snapshot = snapshotOf(view.visitsBy(user), REFRESH);
  return snapshot && view.derive(snapshot, footprintUpTo);
}

/** IntentPOI eq. 6. */
export function jaccard<Key>(first: ReadonlyMap<Key, unknown>, second: ReadonlyMap<Key, unknown>): number {
  let shared = 0;
  for (const key of first.keys()) shared += Number(second.has(key));
  return shared === 0 ? 0 : shared / (first.size + second.size - shared);
}

/** The cosine of two vectors of square-rooted shares, which have length 1. */
function shareCosine<Key>(first: Tally<Key>, second: Tally<Key>): number {
  let sum = 0;
  for (const [key, count] of first) sum += Math.sqrt(count * second.count(key));
  return sum / Math.sqrt(first.total * second.total);
}

/** Another user, with both similarities of IntentPOI eq. 7. */
export interface Likeness {
  footprint: Footprint;
  geographic: number;
  /** Eq. 4. With no written profile to embed, the vector is the user's categories and hours. */
  semantic: number;
}

function shortlistUpTo(upTo: Stop, earlier: View): Likeness[] {
  const own = earlier.derive(upTo, footprintUpTo);
  const seen = [
    ...own.places.top(12).flatMap(([place]) => earlier.visitsTo(place).last(12)),
    ...own.cells.top(3).flatMap(([cell]) => earlier.visitsInCell(cell).last(32)),
  ];
  const others = Tally.of(seen, (stop) => stop.user);
  others.delete(upTo.user);
  return others.top(SHORTLIST).map(([user]) => {
    const footprint = footprintOf(earlier, user)!;
    const semantic = (shareCosine(own.categories, footprint.categories) + shareCosine(own.hours, footprint.hours)) / 2;
    return { footprint, geographic: jaccard(own.cells, footprint.cells), semantic };
  });
}

/** People seen lately in the user's cells and places. Comparing only them keeps the cost apart from the user count. */
export function shortlistPeers(view: View, user: string): Likeness[] {
  const own = footprintOf(view, user);
  return own ? view.derive(own.upTo, shortlistUpTo) : [];
}

function peerPlacesUpTo(upTo: Stop, earlier: View): NonNullable<Profile["peerPlaces"]> {
  const own = earlier.derive(upTo, footprintUpTo);
  const weights = new Tally<Place>();
  for (const { footprint } of earlier.derive(upTo, shortlistUpTo)) {
    const overlap = jaccard(own.places, footprint.places);
    for (const [place, count] of footprint.places) {
      if (!own.places.has(place)) weights.add(place, overlap * (1 + Math.log(count)));
    }
  }
  return weights.top(PEER_PLACES).map(([{ id }, weight]) => ({ place: id, weight: Number(weight.toFixed(3)) }));
}

/** Places that the user does not frequent and people who share their places do, the strongest first. */
export function findPeerPlaces(view: View, user: string): Profile["peerPlaces"] {
  const own = footprintOf(view, user);
  return own ? view.derive(own.upTo, peerPlacesUpTo) : [];
}

/** The same, read back from a profile. */
export function peerPlacesOf({ view }: QueryTime, profile: Profile | null): Tally<Place> {
  const weights = new Tally<Place>();
  for (const { place: id, weight } of profile?.peerPlaces ?? []) {
    const place = view.place(id);
    if (place) weights.add(place, weight);
  }
  return weights;
}

export interface Peer {
  user: string;
  similarity: number;
}

/** IntentPOI eq. 7 and 8. */
export function topPeers(shortlist: readonly Likeness[], { count, alpha }: Omit<PeerOptions, "windowMin">): Peer[] {
  const peers = shortlist.map(({ footprint, semantic, geographic }) => ({
    user: footprint.upTo.user,
    similarity: alpha * semantic + (1 - alpha) * geographic,
  }));
  return best(peers, count, (peer) => peer.similarity);
}
