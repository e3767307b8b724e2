import { chordKm } from "../../domain/geo.ts";
import type { Place } from "../../domain/view.ts";
import { bump } from "./query-time.ts";

/** Not a pair, because these are read for every candidate, and V8 takes pairs apart with an iterator. */
export interface Weighted {
  place: Place;
  weight: number;
}

/** 1 at a place that has all the weight, falling with distance. */
export function closenessTo(others: readonly Weighted[], place: Place): number {
  let closeness = 0;
  for (const other of others) {
    const spread = 1 + chordKm(other.place, place) / 0.5;
    closeness += other.weight / (spread * spread) || 0;
  }
  return closeness;
}

/** The weight of the other places that lie within about `widthKm` of this one. */
export function weightAround(others: readonly Weighted[], place: Place, widthKm: number): number {
  let sum = 0;
  for (const other of others) {
    if (other.place !== place) sum += other.weight * bump(chordKm(other.place, place), widthKm);
  }
  return sum;
}
