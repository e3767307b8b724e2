import type { Lesson } from "../domain/lesson.ts";
import { markLeftovers } from "./removal.ts";
import type { Database } from "./schema.ts";
import type { Store } from "./store.ts";
import { chunksOf, write } from "./write.ts";

type LearnedMethods = Pick<
  Store,
  "addLessons" | "lessons" | "removeLesson" | "saveFitted" | "fitted" | "reply" | "saveReply"
>;

/** Lessons, fitted models and cached replies. */
export function learnedMethods(db: Database): LearnedMethods {
  return {
    async addLessons(lessons) {
      if (lessons.length === 0) return;
      await write(db, async (trx, revision) => {
        let seq = revision.lessons;
        for (const chunk of chunksOf(lessons)) {
          const added = await trx
            .insertInto("lessons")
            .values(
              chunk.map((one) => ({
                seq: ++seq,
                id: one.id,
                user_id: one.user,
                at_ms: one.atMs,
                json: JSON.stringify(one),
              })),
            )
            .onConflict((conflict) => conflict.doNothing())
            .returning("seq")
            .execute();
          revision.lessons = Math.max(revision.lessons, ...added.map((row) => row.seq));
        }
      });
    },
    async lessons({ after, upTo }) {
      const span = db.selectFrom("lessons").where("seq", ">", after).where("seq", "<=", upTo);
      return (await span.select("json").orderBy("seq").execute()).map(({ json }) => JSON.parse(json) as Lesson);
    },
    removeLesson: (id) =>
      write(db, async (trx, revision) => {
        const { numDeletedRows } = await trx.deleteFrom("lessons").where("id", "=", id).executeTakeFirstOrThrow();
        if (numDeletedRows === 0n) return false;
        revision.unlearned++;
        await markLeftovers(trx);
        return true;
      }),
    saveFitted: (fitted) =>
      write(db, async (trx, revision) => {
        for (const { kind, reachMs, users = [], data } of fitted) {
          await trx.deleteFrom("fitted").where("kind", "=", kind).execute();
          await trx
            .insertInto("fitted")
            .values({ kind, reach_ms: reachMs, users: JSON.stringify(users), json: JSON.stringify(data) })
            .execute();
          revision.fitted++;
        }
      }),
    async fitted() {
      const rows = await db.selectFrom("fitted").selectAll().orderBy("kind").execute();
      return rows.map(({ kind, reach_ms, users, json }) => ({
        kind,
        reachMs: reach_ms,
        ...(users !== "[]" && { users: JSON.parse(users) }),
        data: JSON.parse(json),
      }));
    },
    async reply(key) {
      const row = await db.selectFrom("replies").select("json").where("key", "=", key).executeTakeFirst();
      return row && JSON.parse(row.json);
    },
    async saveReply(key, reply, users) {
      const json = JSON.stringify(reply);
      // One request can come from several users. Any of them that is forgotten must still find it.
      await db.transaction().execute(async (trx) => {
        const known = await trx.selectFrom("replies").select("users").where("key", "=", key).executeTakeFirst();
        const row = { users: JSON.stringify([...new Set([...JSON.parse(known?.users ?? "[]"), ...users])]), json };
        await trx
          .insertInto("replies")
          .values({ key, ...row })
          .onConflict((conflict) => conflict.column("key").doUpdateSet(row))
          .execute();
      });
    },
  };
}
