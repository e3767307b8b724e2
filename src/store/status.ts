import { sql } from "kysely";
import { formatInstant } from "../domain/time.ts";
import type { Backend } from "./backend.ts";
import { FORMAT } from "./formats.ts";
import { readHistory } from "./read-history.ts";
import type { Tables } from "./schema.ts";
import type { Status } from "./store.ts";

export async function statusOf(backend: Backend): Promise<Status> {
  const { db, location } = backend;
  const count = (what: string) => sql<number>`count(${sql.raw(what)})`;
  const rowsIn = async (table: keyof Tables, what = "*") =>
    (await db.selectFrom(table).select(count(what).as("rows")).executeTakeFirstOrThrow()).rows;
  const { history } = await readHistory(backend);
  const { everyone, userFirsts, placeFirsts, rows, counts } = history.log;
  const timeOf = (row: number | undefined) => (row === undefined ? null : formatInstant(rows.atMs(row)));
  const fitted = await db.selectFrom("fitted").select(["kind", "reach_ms"]).orderBy("kind").execute();
  const predictions = await rowsIn("predictions", "json");
  return {
    location,
    format: FORMAT,
    bytes: await backend.bytes(),
    visits: everyone.length,
    users: userFirsts.length,
    places: placeFirsts.length,
    categories: counts.categories.length,
    locatedVisits: counts.located,
    from: timeOf(everyone.find(0)),
    to: timeOf(everyone.find(everyone.length - 1)),
    listedPlaces: await rowsIn("listings", "distinct place_id"),
    lessons: await rowsIn("lessons"),
    fitted: fitted.map(({ kind, reach_ms }) => ({ kind, reach: new Date(reach_ms).toJSON() })),
    predictions,
    unfinishedRuns: (await rowsIn("predictions")) - predictions,
    replies: await rowsIn("replies"),
  };
}
