import { sql } from "kysely";
import type { Backend } from "./backend.ts";
import { markLeftovers } from "./removal.ts";
import type { Database } from "./schema.ts";
import type { Retention } from "./store.ts";
import { chunksOf } from "./write.ts";

/** Removes predictions with their transcripts and checkpoint threads, and returns how many predictions there were. */
export async function dropRuns({ checkpointTables }: Backend, trx: Database, ids: string[]): Promise<number> {
  let dropped = 0;
  for (const chunk of chunksOf(ids)) {
    dropped += Number((await trx.deleteFrom("predictions").where("id", "in", chunk).executeTakeFirst()).numDeletedRows);
    await trx.deleteFrom("transcripts").where("id", "in", chunk).execute();
    for (const table of checkpointTables) {
      await sql`delete from ${sql.table(table)} where thread_id in (${sql.join(chunk)})`.execute(trx);
    }
  }
  return dropped;
}

export async function prune(backend: Backend, { beforeMs, keep, madeBy }: Retention): Promise<number> {
  const { db } = backend;
  const runs = db.selectFrom("predictions").$if(madeBy !== undefined, (all) => all.where("made_by", "=", madeBy!));
  const ids = runs.select("id");
  const newestFirst = runs.select("seq").orderBy("seq", "desc");
  const old = beforeMs === undefined ? [] : await ids.where("created_ms", "<", beforeMs).execute();
  const surplus = keep === undefined ? [] : await ids.where("seq", "<=", newestFirst.limit(1).offset(keep)).execute();
  // Sorted, so that two servers that prune at once lock rows in the same order.
  const doomed = [...new Set([...old, ...surplus].map(({ id }) => id))].sort();
  if (doomed.length === 0) return 0;
  await markLeftovers(db);
  return db.transaction().execute((trx) => dropRuns(backend, trx, doomed));
}
