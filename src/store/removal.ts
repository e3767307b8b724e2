import { type SqlBool, sql } from "kysely";
import { getOrCreate } from "../collections/tally.ts";
import type { Removed } from "../domain/corrections.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { VisitId } from "../domain/visit.ts";
import { logEdit, logFirst } from "./edits.ts";
import { factsOf, settleLoss } from "./loss.ts";
import type { Condition, Database, StoredVisit, Tables } from "./schema.ts";
import type { Revision } from "./store.ts";
import { selectVisit } from "./visits.ts";
import { chunksOf, write } from "./write.ts";

type Source = VisitId & Pick<StoredVisit, "seq">;

/** Readers are told of this many removed visits one by one. Of more they learn only that they must read again. */
const MOST_LOGGED = 200;

/** Every visit that leaves a workspace goes through here, so that readers learn of it. */
export async function deleteVisits(trx: Database, revision: Revision, picks: Condition[]): Promise<number> {
  const count = await countVisits(trx, picks);
  if (count > MOST_LOGGED) {
    for (const picked of picks) await trx.deleteFrom("visits").where(picked).execute();
    revision.epoch++;
    return count;
  }
  const places = new Set<string>();
  for (const picked of picks) {
    const rows = trx.deleteFrom("visits").where(picked);
    const columns = ["seq", "user_id as user", "place_id as place", "at_ms as atMs", "lat", "category"] as const;
    for (const removed of await rows.returning(columns).execute()) {
      await logEdit(trx, revision, { removed });
      places.add(removed.place);
    }
  }
  for (const place of places) await logFirst(trx, revision, place);
  return count;
}

export async function countVisits(
  trx: Database,
  picks: Condition[],
  table: "visits" | "replaced" = "visits",
): Promise<number> {
  let count = 0;
  for (const picked of picks) {
    const counting = trx.selectFrom(table).select(sql<number>`count(*)`.as("visits")).where(picked);
    count += (await counting.executeTakeFirstOrThrow()).visits;
  }
  return count;
}

/** Those of some visits from whose instant a lesson dates. */
export async function lessonSources(trx: Database, picks: Condition[]): Promise<Source[]> {
  const taught = trx
    .selectFrom("visits")
    .select(["seq", "user_id as user", "place_id as place", "at_ms as atMs"])
    .where(sql<SqlBool>`(at_ms, user_id) in (select at_ms, user_id from lessons)`);
  const found = [];
  for (const picked of picks) found.push(await taught.where(picked).execute());
  return found.flat();
}

/** Deletes the lessons that were learned from some visits, and returns them by the visit's number. */
export async function takeLessons(trx: Database, revision: Revision, visits: Source[]) {
  const taken = new Map<number, Tables["lessons"][]>();
  for (const chunk of chunksOf(visits)) {
    const then = trx
      .selectFrom("lessons")
      .selectAll()
      .where("user_id", "in", [...new Set(chunk.map(({ user }) => user))])
      .where("at_ms", "in", [...new Set(chunk.map(({ atMs }) => atMs))]);
    for (const row of await then.execute()) {
      const { level, actual }: Lesson = JSON.parse(row.json);
      // A user can have visits to two places at one instant.
      const source = chunk.find(
        ({ user, atMs, place }) =>
          user === row.user_id && atMs === row.at_ms && (level === "activity" || place === actual),
      );
      if (!source) continue;
      getOrCreate(taken, source.seq, () => []).push(row);
      await trx.deleteFrom("lessons").where("seq", "=", row.seq).execute();
      revision.unlearned++;
    }
  }
  return taken;
}

/** Notes that deleted rows linger in the files, so that `forget` clears them even of a user who has none left. */
export async function markLeftovers(db: Database): Promise<void> {
  await db.updateTable("workspace").set({ leftovers: "removal" }).where("leftovers", "is", null).execute();
}

export function removeVisit(db: Database, visit: VisitId): Promise<Removed> {
  return write(db, async (trx, revision) => {
    const found = await selectVisit(trx, visit).select("seq").executeTakeFirst();
    if (!found) return { visits: 0, places: 0, lessons: 0 };
    const picks = [sql<SqlBool>`seq = ${found.seq}`];
    const facts = await factsOf(trx, picks);
    const visits = await deleteVisits(trx, revision, picks);
    const lessons = await takeLessons(trx, revision, [{ ...visit, ...found }]);
    const { places } = await settleLoss(trx, revision, facts);
    for (const place of places) {
      const theirs = sql<SqlBool>`coalesce(merged_into, place_id) = ${place}`;
      const dropped = await trx.deleteFrom("corrections").where(theirs).returning("merged_into").execute();
      if (dropped.some((row) => row.merged_into !== null)) revision.places++;
    }
    await markLeftovers(trx);
    return { visits, places: places.size, lessons: lessons.get(found.seq)?.length ?? 0 };
  });
}
