import { type SqlBool, sql } from "kysely";
import { getOrCreate } from "../collections/tally.ts";
import type { Detail, PlaceEntry } from "../domain/visit.ts";
import { borrowedIn, type Condition, type Database } from "./schema.ts";
import type { Revision } from "./store.ts";

/** More places than this are found by reading all visits once. */
const PLACES_PER_STATEMENT = 500;

/** One thing that a row says of its place. Coordinates count as one fact, as each visit may have its own. */
type Fact = "located" | `name ${string}` | `category ${string}`;

const factOf = (detail: Detail, value: string | number): Fact =>
  detail === "name" || detail === "category" ? `${detail} ${value}` : "located";

/** What some visits say, of which places. */
export class Facts {
  readonly places = new Map<string, Set<Fact>>();
  readonly users = new Set<string>();
  fromMs = Infinity;

  add(row: Omit<PlaceEntry, "lon">, ignoring: Detail[] = []): void {
    const facts = getOrCreate(this.places, row.place, () => new Set());
    for (const detail of ["lat", "name", "category"] as const) {
      const value = row[detail];
      if (value !== null && !ignoring.includes(detail)) facts.add(factOf(detail, value));
    }
  }
}

const selectSaid = (trx: Database, picked: Condition) =>
  trx
    .selectFrom("visits")
    .select(["place_id as place", "name", "category", "borrowed", sql<number | null>`max(lat)`.as("lat")])
    .where(picked)
    .groupBy(["place_id", "name", "category", "borrowed"]);

/** To be taken before the visits are deleted. */
export async function factsOf(trx: Database, picks: Condition[]): Promise<Facts> {
  const facts = new Facts();
  for (const picked of picks) {
    for (const row of await selectSaid(trx, picked).execute()) facts.add(row);
    const users = trx
      .selectFrom("visits")
      .select(["user_id", sql<number>`min(at_ms)`.as("fromMs")])
      .where(picked);
    for (const { user_id, fromMs } of await users.groupBy("user_id").execute()) {
      facts.users.add(user_id);
      facts.fromMs = Math.min(facts.fromMs, fromMs);
    }
  }
  return facts;
}

/** What a workspace knew only through visits that are now gone. */
export interface Loss {
  /** The places that no visit is left to. */
  places: Set<string>;
  /** Those, and the places that lost a name, a category or their coordinates. */
  touched: Set<string>;
  names: Set<string>;
  /** Other places may still have these. */
  categories: Set<string>;
  /** Blanks the details that a visit borrowed and that are now lost. */
  returned<Row extends PlaceEntry>(visit: Row, borrowed: Detail[]): Row;
}

async function lossOf(trx: Database, gone: Facts, picked: Condition): Promise<Loss> {
  const left = new Facts();
  for (const row of await selectSaid(trx, picked).execute()) left.add(row, borrowedIn(row.borrowed));
  const listed = trx.selectFrom("listings").select(["place_id as place", "name", "category", "lat"]).where(picked);
  for (const row of await listed.execute()) {
    if (gone.places.has(row.place)) (left.places.has(row.place) ? left : gone).add(row);
  }

  const lost = new Map<string, Fact[]>();
  for (const [place, facts] of gone.places) {
    const missing = [...facts].filter((fact) => !left.places.get(place)?.has(fact));
    if (missing.length > 0 || !left.places.has(place)) lost.set(place, missing);
  }
  const valuesOf = (detail: string) =>
    new Set(
      [...lost.values()]
        .flat()
        .flatMap((fact) => (fact.startsWith(`${detail} `) ? [fact.slice(detail.length + 1)] : [])),
    );
  return {
    places: new Set([...lost.keys()].filter((place) => !left.places.has(place))),
    touched: new Set(lost.keys()),
    names: valuesOf("name"),
    categories: valuesOf("category"),
    returned(visit, borrowed) {
      const isLost = (detail: Detail) => lost.get(visit.place)?.includes(factOf(detail, visit[detail] ?? ""));
      return { ...visit, ...Object.fromEntries(borrowed.filter(isLost).map((detail) => [detail, null])) };
    },
  };
}

/** Finds what went with some deleted visits, and takes it from the visits of other users that had borrowed it. */
export async function settleLoss(trx: Database, revision: Revision, gone: Facts): Promise<Loss> {
  const ids = [...gone.places.keys()];
  const isFew = ids.length > 0 && ids.length <= PLACES_PER_STATEMENT;
  const picked = isFew ? sql<SqlBool>`place_id in (${sql.join(ids)})` : sql<SqlBool>`${sql.lit(ids.length)} > 0`;
  const loss = await lossOf(trx, gone, picked);
  if (loss.touched.size === loss.places.size) return loss;
  const borrowers = trx
    .selectFrom("visits")
    .select(["seq", "user_id", "place_id as place", "lat", "lon", "category", "name", "borrowed"])
    .where("borrowed", "is not", null)
    .where(picked);
  for (const row of await borrowers.execute()) {
    if (!loss.touched.has(row.place) || gone.users.has(row.user_id)) continue;
    const { lat, lon, category, name } = loss.returned(row, borrowedIn(row.borrowed));
    await trx.updateTable("visits").set({ lat, lon, category, name }).where("seq", "=", row.seq).execute();
    revision.epoch++;
  }
  return loss;
}
