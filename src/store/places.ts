import { sql } from "kysely";
import { DETAILS, type PlaceDetails, type PlaceEntry } from "../domain/visit.ts";
import type { Database } from "./schema.ts";
import { chunksOf } from "./write.ts";

/** What `later` says, and otherwise what `earlier` does. */
export function overlaid<Entry extends PlaceDetails>(earlier: Entry, later: PlaceDetails): Entry {
  return { ...earlier, ...Object.fromEntries(DETAILS.map((detail) => [detail, later[detail] ?? earlier[detail]])) };
}

/** What the `--places` tables say of each place, taken together. */
export async function selectPlaces(db: Database): Promise<PlaceEntry[]> {
  const rows = db.selectFrom("listings").select("place_id as place").select(DETAILS).orderBy("place_id").orderBy("seq");
  const places = new Map<string, PlaceEntry>();
  for (const row of await rows.execute()) {
    const earlier = places.get(row.place);
    places.set(row.place, earlier ? overlaid(earlier, row) : row);
  }
  return [...places.values()];
}

/** Adds a table of places, and returns whether it says anything new. An import keeps its own copy, for its undo. */
export async function listPlaces(trx: Database, places: PlaceEntry[], importId: number | null): Promise<boolean> {
  if (places.length === 0) return false;
  const known = new Map((await selectPlaces(trx)).map((entry) => [entry.place, entry]));
  const isNews = (entry: PlaceEntry) => {
    const before = known.get(entry.place);
    return !before || DETAILS.some((detail) => entry[detail] !== null && entry[detail] !== before[detail]);
  };
  const distinct = [...new Map(places.map((entry) => [entry.place, entry])).values()];
  for (const chunk of chunksOf(importId === null ? distinct.filter(isNews) : distinct)) {
    const rows = chunk.map(({ place, lat, lon, category, name }) => ({ place_id: place, lat, lon, category, name }));
    await trx
      .insertInto("listings")
      .values(rows.map((row) => ({ ...row, import_id: importId })))
      .execute();
  }
  return distinct.some(isNews);
}

export async function selectPlaceIds(db: Database, like: string): Promise<string[]> {
  const matching = db.selectFrom("visits").select("place_id").where("place_id", "like", like).groupBy("place_id");
  return (await matching.orderBy(sql`min(seq)`).execute()).map((row) => row.place_id);
}
