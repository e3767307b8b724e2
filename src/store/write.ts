import { KeyedMutex } from "../runtime/keyed-mutex.ts";
import type { Database } from "./schema.ts";
import type { Revision } from "./store.ts";

export const REVISION_COLUMNS = [
  "epoch",
  "visits",
  "places",
  "lessons",
  "unlearned",
  "fitted",
  "imports",
  "zones",
] as const;

export function selectRevision(db: Database): Promise<Revision> {
  return db.selectFrom("workspace").select(REVISION_COLUMNS).executeTakeFirstOrThrow();
}

/** Writers that all waited in the database, behind a long import, would leave no connection for readers. */
const writers = new KeyedMutex<Database>();

/**
 * One durable transaction that holds the workspace's lock from its first statement, so that revision numbers grow
 * in commit order. `work` raises the numbers in `revision`, and they are saved with its rows.
 */
export function write<T>(db: Database, work: (trx: Database, revision: Revision) => Promise<T>): Promise<T> {
  async function locked(trx: Database): Promise<T> {
    const revision = await trx
      .updateTable("workspace")
      .set((eb) => ({ epoch: eb.ref("epoch") }))
      .returning(REVISION_COLUMNS)
      .executeTakeFirstOrThrow();
    const result = await work(trx, revision);
    await trx.updateTable("workspace").set(revision).execute();
    return result;
  }
  return writers.run(db, () => db.transaction().execute(locked));
}

const ROWS_PER_STATEMENT = 500;

/** Few enough rows at a time for both databases' limits on parameters. */
export function* chunksOf<T>(rows: T[]): Iterable<T[]> {
  for (let at = 0; at < rows.length; at += ROWS_PER_STATEMENT) yield rows.slice(at, at + ROWS_PER_STATEMENT);
}
