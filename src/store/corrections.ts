import { type SqlBool, sql } from "kysely";
import type { Lesson } from "../domain/lesson.ts";
import type { PlaceDetails } from "../domain/visit.ts";
import { logFirst } from "./edits.ts";
import { lentBy, saidIn } from "./places.ts";
import { markLeftovers } from "./removal.ts";
import { type Database, mentions } from "./schema.ts";
import type { Revision, Store } from "./store.ts";
import { write } from "./write.ts";

const UNSAID: PlaceDetails = { lat: null, lon: null, category: null, name: null };

async function correct(
  trx: Database,
  place: string,
  said: Partial<PlaceDetails & { merged_into: string; users: string }>,
) {
  await trx
    .insertInto("corrections")
    .values({ place_id: place, ...said })
    .onConflict((conflict) => conflict.column("place_id").doUpdateSet(said))
    .execute();
}

/** A lesson that took one of the two places for the other has nothing left to teach. */
async function mergeLessons(trx: Database, revision: Revision, from: string, into: string): Promise<void> {
  const naming = trx.selectFrom("lessons").select(["seq", "json"]).where(mentions("json", from));
  for (const { seq, json } of await naming.execute()) {
    const lesson: Lesson = JSON.parse(json);
    if (lesson.level === "activity" || (lesson.predicted !== from && lesson.actual !== from)) continue;
    const [predicted, actual] = [lesson.predicted, lesson.actual].map((place) => (place === from ? into : place));
    if (predicted === actual && lesson.level === "location")
      await trx.deleteFrom("lessons").where("seq", "=", seq).execute();
    else
      await trx
        .updateTable("lessons")
        .set({ json: JSON.stringify({ ...lesson, predicted, actual }) })
        .where("seq", "=", seq)
        .execute();
    revision.unlearned++;
  }
}

export function correctionMethods(db: Database): Pick<Store, "correctPlace" | "mergePlaces"> {
  return {
    correctPlace: (place, given) =>
      write(db, async (trx, revision) => {
        await correct(trx, place, saidIn(given));
        await logFirst(trx, revision, place);
      }),
    mergePlaces: (from, into) =>
      write(db, async (trx, revision) => {
        const visitors = await trx
          .selectFrom("visits")
          .select("user_id")
          .distinct()
          .where("place_id", "=", from)
          .execute();
        const there = trx.selectFrom("visits as twin").select("twin.seq").where("twin.place_id", "=", into);
        const twin = there
          .whereRef("twin.at_ms", "=", sql.ref("visits.at_ms"))
          .whereRef("twin.user_id", "=", sql.ref("visits.user_id"));
        const twice = trx.deleteFrom("visits").where("place_id", "=", from).where(sql<SqlBool>`exists ${twin}`);
        const { numDeletedRows } = await twice.executeTakeFirstOrThrow();
        const { borrowed, ...details } = await lentBy(trx, into);
        const { numUpdatedRows } = await trx
          .updateTable("visits")
          .set({
            ...details,
            place_id: into,
            borrowed: sql`nullif(coalesce(borrowed || ',', '') || ${borrowed.join()}, '')`,
          })
          .where("place_id", "=", from)
          .executeTakeFirstOrThrow();
        await trx.updateTable("corrections").set({ merged_into: into }).where("merged_into", "=", from).execute();
        await correct(trx, from, {
          ...UNSAID,
          merged_into: into,
          users: JSON.stringify(visitors.map((row) => row.user_id)),
        });
        await mergeLessons(trx, revision, from, into);
        await markLeftovers(trx);
        revision.epoch++;
        return Number(numDeletedRows + numUpdatedRows);
      }),
  };
}
