import { sql } from "kysely";
import { DETAILS, type Detail, type PlaceDetails, type PlaceEntry, type Visit } from "../domain/visit.ts";
import type { Descriptions } from "../history/stops.ts";
import type { Database } from "./schema.ts";
import { chunksOf } from "./write.ts";

/** The details that are not empty. */
export function saidIn(details: { [Name in Detail]?: PlaceDetails[Name] | undefined }): Partial<PlaceDetails> {
  return Object.fromEntries(DETAILS.flatMap((detail) => (details[detail] == null ? [] : [[detail, details[detail]]])));
}

/** What `later` says, and otherwise what `earlier` does. */
export function overlaid<Entry extends PlaceDetails>(earlier: Entry, later: PlaceDetails): Entry {
  return { ...earlier, ...saidIn(later) };
}

/** What the `--places` tables say of each place, or of some, taken together. */
export async function selectPlaces(db: Database, only?: string[]): Promise<PlaceEntry[]> {
  const all = db.selectFrom("listings").select("place_id as place").select(DETAILS).orderBy("place_id").orderBy("seq");
  const queries = only ? [...chunksOf(only)].map((chunk) => all.where("place_id", "in", chunk)) : [all];
  const rows = (await Promise.all(queries.map((query) => query.execute()))).flat();
  const places = new Map<string, PlaceEntry>();
  for (const row of rows) {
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
  const merged = db
    .selectFrom("corrections")
    .select("place_id")
    .where("place_id", "like", like)
    .where("merged_into", "is not", null);
  const rows = [...(await matching.orderBy(sql`min(seq)`).execute()), ...(await merged.orderBy("place_id").execute())];
  return rows.map((row) => row.place_id);
}

/** What a person has said of each place. */
export async function selectCorrections(db: Database): Promise<Map<string, PlaceDetails>> {
  const rows = await db
    .selectFrom("corrections")
    .select("place_id")
    .select(DETAILS)
    .where("merged_into", "is", null)
    .execute();
  return new Map(rows.map((row) => [row.place_id, row]));
}

/** The place that each merged place is now part of. */
export async function selectMerged(db: Database): Promise<Map<string, string>> {
  const rows = await db
    .selectFrom("corrections")
    .select(["place_id", "merged_into"])
    .where("merged_into", "is not", null)
    .execute();
  return new Map(rows.map((row) => [row.place_id, row.merged_into!]));
}

export function firstVisitTo(db: Database, place: string): Promise<PlaceEntry | undefined> {
  const visits = db.selectFrom("visits").select("place_id as place").select(DETAILS).where("place_id", "=", place);
  return visits.orderBy("at_ms").orderBy("seq").limit(1).executeTakeFirst();
}

/** All that is said of places, or of some, apart from their visits. */
export async function descriptionsOf(db: Database, only?: string[]): Promise<Descriptions> {
  const listed = new Map((await selectPlaces(db, only)).map((entry) => [entry.place, entry]));
  return { listed, corrected: await selectCorrections(db) };
}

/** The details that a visit takes on when it is moved to a place, so that an early one does not describe it anew. */
export async function lentBy(db: Database, place: string): Promise<Partial<PlaceDetails> & { borrowed: Detail[] }> {
  const [listed = {}] = await selectPlaces(db, [place]);
  const details = { ...saidIn(listed), ...saidIn((await firstVisitTo(db, place)) ?? {}) };
  return { ...details, borrowed: Object.keys(details) as Detail[] };
}

/** Moves visits from merged places to the places that those are now part of. Undefined if none is merged. */
export async function adopter(db: Database): Promise<(<Row extends Visit>(visit: Row) => Row) | undefined> {
  const moves = new Map<string, Partial<Visit>>();
  for (const [from, into] of await selectMerged(db)) moves.set(from, { ...(await lentBy(db, into)), place: into });
  return moves.size === 0
    ? undefined
    : (visit) => (moves.has(visit.place) ? { ...visit, ...moves.get(visit.place) } : visit);
}
