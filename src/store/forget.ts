import { rm } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import type { Backend } from "./backend.ts";
import { dropRuns } from "./prune.ts";
import type { Database } from "./schema.ts";
import { type Forgotten, REJECTS_FILE } from "./store.ts";
import { dropVisits } from "./traces.ts";
import { chunksOf, write } from "./write.ts";

function textOf(value: unknown): string {
  return typeof value === "string" || Buffer.isBuffer(value) ? value.toString() : JSON.stringify(value);
}

/** The keys of a table's rows for whose columns, as text, `test` holds. It reads a few hundred keys at a time. */
async function keysWhere(
  trx: Database,
  table: string,
  key: string,
  columns: string[],
  test: (...texts: string[]) => boolean,
) {
  const from = sql`from ${sql.table(table)}`;
  const keys = await sql<{ k: string }>`select distinct ${sql.ref(key)} as k ${from}`.execute(trx);
  const found = new Set<string>();
  for (const chunk of chunksOf(keys.rows.map(({ k }) => k))) {
    const { rows } = await sql<Record<string, unknown>>`select ${sql.ref(key)} as k, ${sql.join(columns.map(sql.ref))}
      ${from} where ${sql.ref(key)} in (${sql.join(chunk)})`.execute(trx);
    for (const row of rows) if (test(...columns.map((column) => textOf(row[column])))) found.add(String(row.k));
  }
  return [...found];
}

/**
 * Everything but visits and places is derived, and all but the snapshot is kept as JSON. So no table needs to know
 * what its rows mean: a row goes if it is the user's, or if its text holds a word that the workspace knew only through
 * that user.
 */
export async function forget(backend: Backend, user: string): Promise<Forgotten> {
  // Also beforehand, or a worker could cache a reply about this user just after the others went.
  await backend.cancelQueued?.();
  const forgotten = await write(backend.db, async (trx, revision) => {
    const { visits, places, foundIn } = await dropVisits(trx, user);
    const named = JSON.stringify(user);
    async function drop(table: string, key: string, columns: string[], test: (...texts: string[]) => boolean) {
      const keys = await keysWhere(trx, table, key, columns, test);
      for (const chunk of chunksOf(keys)) {
        await sql`delete from ${sql.table(table)} where ${sql.ref(key)} in (${sql.join(chunk)})`.execute(trx);
      }
      return keys;
    }
    const isTheirs = (owner: string, json: string) => owner === user || foundIn(json);
    const lessons = await drop("lessons", "id", ["user_id", "json"], isTheirs);
    const replies = await drop(
      "replies",
      "key",
      ["users", "json"],
      (users, json) => users.includes(named) || foundIn(json),
    );
    const fitted = await drop("fitted", "kind", ["json"], (json) => json.includes(named) || foundIn(json));
    let runs = await keysWhere(trx, "predictions", "id", ["user_id", "json"], isTheirs);
    for (const [table, columns] of Object.entries(backend.checkpointTables)) {
      runs = runs.concat(await keysWhere(trx, table, "thread_id", columns, (...texts) => texts.some(foundIn)));
    }
    const predictions = await dropRuns(backend, trx, [...new Set(runs)].sort());
    await trx.deleteFrom("snapshot").execute();
    if (visits + lessons.length + fitted.length > 0) revision.epoch++;
    const kept = await trx.selectFrom("fitted").select("kind").orderBy("kind").execute();
    const beyondReach = [
      "The files that were imported, exports, run logs and backups.",
      "The dev server's .langgraph_api folder, and anything already sent to a chat model.",
      ...kept.map(
        ({ kind }) =>
          `The "${kind}" weights, which hold no ids but may have learned from this user, until the next fit.`,
      ),
      ...backend.beyondReach,
    ];
    return {
      user,
      visits,
      places: places.length,
      lessons: lessons.length,
      predictions,
      replies: replies.length,
      fitted,
      beyondReach,
    };
  });
  await backend.cancelQueued?.();
  // A rejected row may be anyone's: that it could not be read is why it is there.
  if (backend.folder) await rm(join(backend.folder, REJECTS_FILE), { force: true });
  // Also when nothing was found, so that running it again completes a run that was killed here.
  await backend.compact();
  return forgotten;
}
