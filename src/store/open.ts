import { WhitherError } from "../domain/errors.ts";
import { oneSpelling } from "../domain/spelling.ts";
import { type Backend, missingWorkspace } from "./backend.ts";
import { forget } from "./forget.ts";
import { learnedMethods } from "./learned.ts";
import { predictionMethods } from "./predictions.ts";
import { prune } from "./prune.ts";
import { FORMAT, formatOf, migrate } from "./schema.ts";
import { snapshotMethods } from "./snapshot.ts";
import { IN_MEMORY, sqliteBackend } from "./sqlite.ts";
import { statusOf } from "./status.ts";
import type { Store } from "./store.ts";
import { insertVisits, selectPlaceIds, selectPlaces, upsertPlaces, visitPages } from "./visits.ts";
import { REVISION_COLUMNS, write } from "./write.ts";

export interface OpenOptions {
  /** Whether a missing workspace is made (the default) or refused. */
  create?: boolean;
}

/**
 * Opens a workspace: a folder, a postgres:// URL, or ":memory:" for one that is never written to disk. An older
 * format is migrated.
 *
 * @example
 * const store = await openStore(".whither", { create: false });
 * const { visits } = await store.revision();
 * await store.close();
 */
export async function openStore(location: string, { create = true }: OpenOptions = {}): Promise<Store> {
  return storeOn(await openBackend(location, create));
}

export function isPostgres(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

export async function openBackend(location: string, create: boolean): Promise<Backend> {
  if (location === "" || (location.includes("://") && !isPostgres(location))) {
    // The location is not repeated, as it may hold a password.
    const remedy = "Give --workspace a folder or a postgres:// URL.";
    throw new WhitherError("invalid-input", "The workspace is neither a folder nor a PostgreSQL URL.", remedy);
  }
  const backend = isPostgres(location)
    ? (await import("./postgres.ts")).postgresBackend(location)
    : sqliteBackend(location, create);
  try {
    const format = await formatOf(backend);
    if (format === 0 && !create && location !== IN_MEMORY) throw missingWorkspace(backend.location);
    await backend.prepare();
    if (format < FORMAT) await migrate(backend);
    return backend;
  } catch (error) {
    await backend.db.destroy();
    throw error;
  }
}

function storeOn(backend: Backend): Store {
  const { db, checkpointer } = backend;
  const selectRevision = db.selectFrom("workspace").select(REVISION_COLUMNS).compile();
  return {
    folder: backend.folder,
    revision: async () => (await db.executeQuery(selectRevision)).rows[0]!,
    addVisits: (batches, places = []) =>
      write(db, async (trx, revision) => {
        const written = await insertVisits(backend, trx, batches, revision.visits);
        if (written.imported > 0) revision.visits += written.imported + written.duplicates;
        if (await upsertPlaces(trx, places)) revision.places++;
        return written;
      }),
    visits: (span) => visitPages(backend, span),
    places: () => selectPlaces(db),
    placeIds: (like) => selectPlaceIds(db, like),
    ...snapshotMethods(db),
    ...learnedMethods(db),
    ...predictionMethods(db),
    forget: (user) => forget(backend, oneSpelling(user)),
    prune: (retention) => prune(backend, retention),
    compact: backend.compact,
    status: () => statusOf(backend),
    checkpointer,
    close: () => db.destroy(),
  };
}

/** Opens a workspace that must exist, and closes it after the work. */
export async function withStore<T>(location: string, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await openStore(location, { create: false });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
