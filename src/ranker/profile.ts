import { Tally } from "../collections/tally.ts";
import type { Profile } from "../domain/decisions.ts";
import { formatHour, hoursApart } from "../domain/time.ts";
import { type Place, type Stop, UNCATEGORISED, type View } from "../domain/view.ts";
import { counted } from "../domain/wording.ts";
import type { QueryTime } from "./evidence/query-time.ts";
import {
  findPeerPlaces,
  footprintOf,
  footprintUpTo,
  type Peer,
  type PeerOptions,
  shortlistPeers,
  topPeers,
} from "./peers.ts";

const TOP = 5;
const PEER_VISITS_READ = 128;
const PEER_PLACES = 10;

type OwnProfile = Omit<Profile, "peers" | "peerVisits" | "peerPlaces">;

const NO_HISTORY: OwnProfile = {
  summary: "No earlier visits.",
  visits: 0,
  hours: [],
  places: [],
  categories: [],
  area: [],
};

function ownProfileUpTo(upTo: Stop, view: View): OwnProfile {
  const footprint = view.derive(upTo, footprintUpTo);
  const keys = <Key>(tally: Tally<Key>) => tally.top(TOP).map(([key]) => key);
  const hours = keys(footprint.hours);
  const categories = keys(footprint.categories);
  const kinds = categories.filter((category) => category !== UNCATEGORISED).slice(0, 3);
  const summary = [
    `Profiled from ${footprint.places.total <= upTo.ordinal ? "a recent " : ""}${counted(footprint.places.total, "visit")} to ${counted(footprint.places.size, "place")}`,
    ...(kinds.length > 0 ? [`most often ${kinds.join(", ")}`] : []),
    `busiest in the hour from ${formatHour(hours[0]!)}.`,
  ].join("; ");
  const places = keys(footprint.places).map((place) => place.id);
  return { summary, visits: footprint.places.total, hours, places, categories, area: keys(footprint.cells) };
}

/** IntentPOI's peer behaviours. The window is in time of day: around the instant itself it would reach the future. */
export function peerVisits(now: QueryTime, peers: readonly Peer[], windowMin: number): Profile["peerVisits"] {
  const places = new Tally<Place>();
  for (const { user } of peers) {
    for (const stop of now.view.visitsBy(user).last(PEER_VISITS_READ)) {
      if (hoursApart(stop.hour, now.hour) * 60 <= windowMin) places.add(stop.place);
    }
  }
  return places.top(PEER_PLACES).map(([{ id, category }, count]) => ({ place: id, category, count }));
}

/** The user's habits and what similar users do at this time (IntentPOI eq. 2-8), from counts alone. */
export function buildProfile(now: QueryTime, options: PeerOptions): Profile {
  const { view, user } = now;
  const footprint = footprintOf(view, user);
  const peers = options.count === 0 ? [] : topPeers(shortlistPeers(view, user), options);
  return {
    ...(footprint ? view.derive(footprint.upTo, ownProfileUpTo) : NO_HISTORY),
    peers: peers.map((peer) => peer.similarity),
    peerVisits: peerVisits(now, peers, options.windowMin),
    peerPlaces: peers.length > 0 ? findPeerPlaces(view, user) : [],
  };
}
