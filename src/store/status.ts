import { sql } from "kysely";
import { formatInstant } from "../domain/time.ts";
import type { Backend } from "./backend.ts";
import { FORMAT } from "./formats.ts";
import type { Tables } from "./schema.ts";
import type { Status } from "./store.ts";

export async function statusOf(backend: Backend): Promise<Status> {
  const { db, location } = backend;
  const count = (what: string) => sql<number>`count(${sql.raw(what)})`;
  const rowsIn = async (table: keyof Tables, what = "*") =>
    (await db.selectFrom(table).select(count(what).as("rows")).executeTakeFirstOrThrow()).rows;
  const { fromMs, toMs, ...counts } = await db
    .selectFrom("visits")
    .select(({ fn }) => [
      count("*").as("visits"),
      count("distinct user_id").as("users"),
      count("distinct place_id").as("places"),
      count("distinct category").as("categories"),
      count("lat").as("locatedVisits"),
      fn.min<number | null>("at_ms").as("fromMs"),
      fn.max<number | null>("at_ms").as("toMs"),
    ])
    .executeTakeFirstOrThrow();
  const fitted = await db.selectFrom("fitted").select(["kind", "reach_ms"]).orderBy("kind").execute();
  const predictions = await rowsIn("predictions", "json");
  return {
    location,
    format: FORMAT,
    bytes: await backend.bytes(),
    ...counts,
    from: fromMs === null ? null : formatInstant(fromMs),
    to: toMs === null ? null : formatInstant(toMs),
    listedPlaces: await rowsIn("listings", "distinct place_id"),
    lessons: await rowsIn("lessons"),
    fitted: fitted.map(({ kind, reach_ms }) => ({ kind, reach: new Date(reach_ms).toJSON() })),
    predictions,
    unfinishedRuns: (await rowsIn("predictions")) - predictions,
    replies: await rowsIn("replies"),
  };
}
