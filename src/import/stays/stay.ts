import { distanceKm } from "../../domain/geo.ts";
import { DAY_MS } from "../../domain/time.ts";
import type { Visit } from "../../domain/visit.ts";
import type { Store } from "../../store/store.ts";

/** Past this, nothing says that a person who is found where they last were has stayed there. */
export const LONGEST_SILENCE_MS = DAY_MS;

/** A visit that was pieced together from fixes or from changes of state. */
export interface Stay extends Visit {
  /** The log starts or ends in the middle of it, so an earlier import may hold the rest. */
  openStart?: boolean;
  openEnd?: boolean;
  /** Too short to count, unless it is the rest of a stored stay. */
  short?: boolean;
}

const pointOf = ({ lat, lon }: Visit) => ({ lat: lat ?? Number.NaN, lon: lon ?? Number.NaN });

/**
 * Joins each stay at the edge of a log to the stored one across the silence. It takes that one's place and is
 * stretched to meet it, so the store keeps the two as one. Short stays with nothing to join are dropped.
 */
export async function joinedToStored(stays: Stay[], store: Store, radiusKm: number): Promise<Stay[]> {
  const joined: Stay[] = [];
  for (const stay of stays) {
    const { user, atMs, openStart, openEnd } = stay;
    const untilMs = stay.untilMs ?? atMs;
    const near =
      openStart || openEnd ? await store.visitsNear(user, atMs - LONGEST_SILENCE_MS, untilMs + LONGEST_SILENCE_MS) : [];
    const ifSame = (other: Visit | undefined) =>
      other && (stay.place ? other.place === stay.place : distanceKm(pointOf(other), pointOf(stay)) < radiusKm)
        ? other
        : undefined;
    const before = openStart ? ifSame(near.findLast((other) => other.atMs <= atMs)) : undefined;
    const after = openEnd ? ifSame(near.find((other) => other.atMs > untilMs)) : undefined;
    const start = before && { atMs: before.atMs, offsetMin: before.offsetMin };
    const place = (before ?? after)?.place;
    if (place !== undefined) joined.push({ ...stay, place, ...start, ...(after && { untilMs: after.atMs }) });
    else if (!stay.short) joined.push(stay);
  }
  return joined;
}
