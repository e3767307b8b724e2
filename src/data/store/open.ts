import { type Backend, missingWorkspace } from "./backend.ts";
import { learnedMethods } from "./learned.ts";
import { predictionMethods } from "./predictions.ts";
import { FORMAT, formatOf, migrate } from "./schema.ts";
import { IN_MEMORY, sqliteBackend } from "./sqlite.ts";
import type { Store } from "./store.ts";
import { insertVisits, selectPlaceIds, selectPlaces, upsertPlaces, visitPages } from "./visits.ts";
import { REVISION_COLUMNS, write } from "./write.ts";

export interface OpenOptions {
  /** Whether a missing workspace is made (the default) or refused. */
  create?: boolean;
}

/**
 * Opens a workspace: a folder, or ":memory:" for one that is never written to disk. An older format is migrated.
 *
 * @example
 * const store = await openStore(".whither", { create: false });
 * const { visits } = await store.revision();
 * await store.close();
 */
export async function openStore(location: string, { create = true }: OpenOptions = {}): Promise<Store> {
  const backend = sqliteBackend(location, create);
  try {
    const format = await formatOf(backend);
    if (format === 0 && !create && location !== IN_MEMORY) throw missingWorkspace(backend.location);
    await backend.prepare();
    if (format < FORMAT) await migrate(backend);
    return storeOn(backend);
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
    ...learnedMethods(db),
    ...predictionMethods(db),
    checkpointer,
    close: () => db.destroy(),
  };
}
