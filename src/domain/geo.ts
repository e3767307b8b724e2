export interface Point {
  lat: number;
  lon: number;
}

/** 0, 0 is open sea, and what devices report when they have no fix. */
export function isNoFix({ lat, lon }: { lat?: number | null; lon?: number | null }): boolean {
  return lat === 0 && lon === 0;
}

const EARTH_RADIUS_KM = 6371;
const RADIANS = Math.PI / 180;

/** Great-circle distance. NaN when either point has no coordinates. */
export function distanceKm(from: Point, to: Point): number {
  const north = Math.sin(((to.lat - from.lat) * RADIANS) / 2);
  const east = Math.sin(((to.lon - from.lon) * RADIANS) / 2);
  const haversine = north * north + Math.cos(from.lat * RADIANS) * Math.cos(to.lat * RADIANS) * east * east;
  return 2 * EARTH_RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(haversine)));
}

/** A point in space, in km from the Earth's centre. Distances between these need no trigonometry. */
export interface Position {
  x: number;
  y: number;
  z: number;
}

export function positionOf({ lat, lon }: Point): Position {
  const ring = EARTH_RADIUS_KM * Math.cos(lat * RADIANS);
  return {
    x: ring * Math.cos(lon * RADIANS),
    y: ring * Math.sin(lon * RADIANS),
    z: EARTH_RADIUS_KM * Math.sin(lat * RADIANS),
  };
}

/** Straight-line distance: within 0.1% of `distanceKm` up to 1,000 km, and in the same order beyond. */
export function chordKm(from: Position, to: Position): number {
  const dx = from.x - to.x;
  const dy = from.y - to.y;
  const dz = from.z - to.z;
  return Math.sqrt(dx * dx + dy * dy + dz * dz);
}
