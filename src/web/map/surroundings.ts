import { useRef } from "preact/hooks";
import type { CountedPlace, PlaceBody, VisitBody } from "../../server/schemas.ts";
import { get } from "../api.ts";
import { HOUR_MS, msBetween } from "../clock.ts";
import { useLoad } from "../state/use-load.ts";

/** As in the evaluation protocols, a longer gap starts a new trip. */
const TRIP_GAP_MS = 24 * HOUR_MS;
/** A daily routine never has such a gap, so the trip is also cut to its last day and its last few stops. */
const TRIP_STOPS = 6;
const CITY_PLACES = 6000;
const CITY_REACH_DEGREES = 0.4;

/** The latest stops of a history, back to a day before the last. */
export function tripOf(past: VisitBody[]): VisitBody[] {
  const stops = past.slice(-TRIP_STOPS);
  return stops.filter(({ at }) => msBetween(at, stops.at(-1)!.at) <= TRIP_GAP_MS);
}

function boxAround(lat: number, lon: number) {
  // Rounding lets nearby questions share one request.
  const edge = (degrees: number, sign: number, most: number) =>
    Math.max(-most, Math.min(most, Math.round(degrees * 4) / 4 + sign * CITY_REACH_DEGREES));
  return { south: edge(lat, -1, 90), north: edge(lat, 1, 90), west: edge(lon, -1, 180), east: edge(lon, 1, 180) };
}

/** Everyone's places around one. They stay while the next question's place is on its way. */
export function useCity(centre: PlaceBody | undefined, revision: number): PlaceBody[] | undefined {
  const box = useRef<ReturnType<typeof boxAround>>(null);
  if (centre?.lat != null && centre.lon !== null) box.current = boxAround(centre.lat, centre.lon);
  return useLoad(box.current !== null && [box.current, revision], (signal) =>
    get<{ places: CountedPlace[] }>("v1/places", { ...box.current, limit: CITY_PLACES }, signal),
  ).value?.places;
}
