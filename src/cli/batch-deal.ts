import { around } from "geokdbush";
import { getOrCreate, Tally } from "../collections/tally.ts";
import { treeOf } from "../domain/point-tree.ts";
import type { QueryInput } from "../domain/query.ts";
import type { Place, View } from "../domain/view.ts";

/** About as far as a large city reaches from its centre. */
const REGION_KM = 40;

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

/** Each geohash cell's region, named after its busiest cell. A fixed grid would cut cities in two. */
function regionsOf(places: Place[]): Map<string, string> {
  const counts = Tally.of(places, ({ cell }) => cell);
  const busiest = [...new Map(places.map((place) => [place.cell, place])).values()];
  busiest.sort((one, other) => counts.count(other.cell) - counts.count(one.cell));
  const [tree, regions] = [treeOf(busiest), new Map<string, string>()];
  for (const { cell, lon, lat } of busiest) {
    if (regions.has(cell)) continue;
    for (const at of around(tree, lon, lat, Infinity, REGION_KM)) getOrCreate(regions, busiest[at]!.cell, () => cell);
  }
  return regions;
}

/**
 * Deals queries by where their users were last, so that each region is read once, by one process, which can then let
 * it go. No answer depends on the order.
 */
export function dealByRegion(queries: QueryInput[], count: number, view: View): Dealt[][] {
  const places = queries.map(({ user }) => view.visitsBy(String(user)).at(-1)?.place);
  const regions = regionsOf(places.flatMap((place) => (place?.cell ? place : [])));
  const all = queries.map((query, at) => ({ query, at, region: regions.get(places[at]?.cell ?? "") ?? "" }));
  all.sort((one, other) => Number(one.region > other.region) - Number(one.region < other.region));
  const startOf = (hand: number) => Math.ceil((hand * all.length) / count);
  return Array.from({ length: count }, (_, hand) => all.slice(startOf(hand), startOf(hand + 1)));
}
