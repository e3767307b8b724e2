import { sql } from "kysely";
import type { Backend } from "./backend.ts";
import { type Holdings, holdingsIn, joinHoldings } from "./holdings.ts";
import type { Database } from "./schema.ts";
import { chunksOf } from "./write.ts";

/** Says from a stored thing's owner and record whether it must go. */
export type Verdict = (owner: string | null, holds: Holdings) => boolean;

/** The record of a run that was killed, is under way or dates from format 2 is drawn from its checkpoints, if it has any. */
async function heldInThread({ checkpointer }: Backend, id: string): Promise<Holdings | undefined> {
  const states: unknown[] = [];
  for await (const { checkpoint, pendingWrites = [] } of checkpointer.list({ configurable: { thread_id: id } })) {
    states.push(checkpoint.channel_values, ...pendingWrites.map(([, channel, value]) => ({ [channel]: value })));
  }
  return states.length > 0 ? holdingsIn(states) : undefined;
}

/** The ids of the runs that must go, with those of threads that a graph of the user's own left in the checkpointer. */
export async function runsWhere(backend: Backend, trx: Database, mustGo: Verdict): Promise<string[]> {
  const all = sql<{ id: string }>`select id from predictions union select thread_id from checkpoints order by id`;
  const found: string[] = [];
  for (const ids of chunksOf((await all.execute(trx)).rows.map(({ id }) => id))) {
    const rows = await trx
      .selectFrom("predictions")
      .leftJoin("transcripts", "transcripts.id", "predictions.id")
      .select(["predictions.id", "user_id", "json", "holds"])
      .where("predictions.id", "in", ids)
      .execute();
    const runs = new Map(rows.map((row) => [row.id, row]));
    for (const id of ids) {
      const { user_id: owner = null, json = null, holds = null } = runs.get(id) ?? {};
      const recorded = joinHoldings(
        holds ? JSON.parse(holds) : holdingsIn(null),
        holdingsIn(JSON.parse(json ?? "null")),
      );
      const inThread = json !== null && holds !== null ? undefined : await heldInThread(backend, id);
      // A run whose checkpoints are deferred could be about to store anyone's data.
      const isUnknown = json === null && holds === null && !inThread;
      if (isUnknown || mustGo(owner, recorded) || (inThread && mustGo(owner, inThread))) found.push(id);
    }
  }
  return found;
}

/** Deletes the rows of a table that fail a test, reading a few hundred at a time. Returns their keys. */
export async function deleteWhere<Row>(trx: Database, table: string, key: string, mustGo: (row: Row) => boolean) {
  const [from, column] = [sql`from ${sql.table(table)}`, sql.ref(key)];
  const keys = await sql<{ k: string }>`select ${column} as k ${from} order by k`.execute(trx);
  const deleted: string[] = [];
  for (const chunk of chunksOf(keys.rows.map(({ k }) => k))) {
    const read = sql<Row & { k: string }>`select *, ${column} as k ${from} where ${column} in (${sql.join(chunk)})`;
    const doomed = (await read.execute(trx)).rows.filter(mustGo).map(({ k }) => k);
    if (doomed.length > 0) await sql`delete ${from} where ${column} in (${sql.join(doomed)})`.execute(trx);
    deleted.push(...doomed);
  }
  return deleted;
}

/** Long enough, and not a small number, so that finding it in a sentence means something. */
const isDistinctive = (word: string) =>
  /^[\d\s.,-]*$/.test(word) ? word.length >= 7 : word.length >= 4 || /\P{ASCII}/u.test(word);

export function wholeWords(words: string[]): RegExp {
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(?<![A-Za-z0-9])(?:${escaped.join("|") || "(?!)"})(?![A-Za-z0-9])`);
}

/** Tests whether a model's reply quotes any of some words. What a model wrote is prose, and has no fields to go by. */
export function quoting(words: string[]): (json: unknown) => boolean {
  const inProse = wholeWords(words.filter(isDistinctive));
  const quotes = (value: unknown): boolean =>
    typeof value === "string"
      ? inProse.test(value)
      : typeof value === "object" && Object.values(value ?? {}).some(quotes);
  return quotes;
}
