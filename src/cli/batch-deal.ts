import type { QueryInput } from "../domain/query.ts";
import type { View } from "../domain/view.ts";

/** A geohash of this length is about 150 km across. */
const REGION_PRECISION = 3;

/** A query with its place in the batch. */
export interface Dealt {
  query: QueryInput;
  at: number;
  region: string;
}

/** Deals queries in turn, so that every process has the next answer ready. */
export function dealInTurn(queries: QueryInput[], count: number): Dealt[][] {
  const all = queries.map((query, at) => ({ query, at, region: "" }));
  return Array.from({ length: count }, (_, hand) => all.filter(({ at }) => at % count === hand));
}

/**
 * Deals queries by where their users were last, so that each region is read once, by one process, which can then let
 * it go. No answer depends on the order.
 */
export function dealByRegion(queries: QueryInput[], count: number, view: View): Dealt[][] {
  const regionOf = ({ user }: QueryInput) =>
    view.visitsBy(String(user)).at(-1)?.place.cell.slice(0, REGION_PRECISION) ?? "";
  const all = queries.map((query, at) => ({ query, at, region: regionOf(query) }));
  all.sort((one, other) => Number(one.region > other.region) - Number(one.region < other.region));
  const startOf = (hand: number) => Math.ceil((hand * all.length) / count);
  return Array.from({ length: count }, (_, hand) => all.slice(startOf(hand), startOf(hand + 1)));
}
