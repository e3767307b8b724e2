import type { CountedPlace, PlaceBody, VisitBody } from "../server/schemas.ts";
import { get } from "./api.ts";

/** As in the evaluation protocols, a longer gap starts a new trip. */
const TRIP_GAP_MS = 24 * 3_600_000;
/** A daily routine never has such a gap, so the trip is also cut to its last day and its last few stops. */
const TRIP_STOPS = 6;
const CITY_PLACES = 6000;
const CITY_REACH_DEGREES = 0.4;

/** The latest stops of a history, back to a day before the last. */
export function tripOf(past: VisitBody[]): VisitBody[] {
  const stops = past.slice(-TRIP_STOPS);
  return stops.filter(({ at }) => Date.parse(stops.at(-1)!.at) - Date.parse(at) <= TRIP_GAP_MS);
}

let held: { key: string; places: PlaceBody[] } | undefined;

/** Everyone's places around the last of these that has coordinates. */
export async function cityAround(places: PlaceBody[], signal: AbortSignal): Promise<PlaceBody[]> {
  const { lat, lon } = places.findLast((place) => place.lat !== null) ?? {};
  // Rounding lets nearby questions share one request.
  const edge = (degrees: number, sign: number, most: number) =>
    Math.max(-most, Math.min(most, Math.round(degrees * 4) / 4 + sign * CITY_REACH_DEGREES));
  const box: Record<string, number> =
    lat == null || lon == null
      ? {}
      : { south: edge(lat, -1, 90), north: edge(lat, 1, 90), west: edge(lon, -1, 180), east: edge(lon, 1, 180) };
  const key = JSON.stringify(box);
  if (held?.key !== key) {
    held = { key, ...(await get<{ places: CountedPlace[] }>("v1/places", { ...box, limit: CITY_PLACES }, signal)) };
  }
  return held.places;
}
