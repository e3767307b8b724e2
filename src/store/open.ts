import { WhitherError } from "../domain/errors.ts";
import { oneSpelling } from "../domain/spelling.ts";
import { addVisits } from "./adding.ts";
import { type Backend, missingWorkspace, type OpenOptions } from "./backend.ts";
import { correctionMethods } from "./corrections.ts";
import { forget } from "./forget.ts";
import { FORMAT, formatOf, migrate } from "./formats.ts";
import { importVisits, selectImports, selectZones } from "./imports/import-visits.ts";
import { undoImport } from "./imports/undo.ts";
import { learnedMethods } from "./learned.ts";
import { selectPlaceIds, selectPlaces } from "./places.ts";
import { predictionMethods } from "./predictions.ts";
import { prune } from "./prune.ts";
import { readHistory } from "./read-history.ts";
import { removeVisit } from "./removal.ts";
import { IN_MEMORY, sqliteBackend } from "./sqlite.ts";
import { statusOf } from "./status.ts";
import type { Store } from "./store.ts";
import { transcriptMethods } from "./transcripts.ts";
import { endVisit, hasUser, visitPages, visitsNear } from "./visits.ts";
import { REVISION_COLUMNS } from "./write.ts";

export type { OpenOptions };

/**
 * Opens a workspace: a folder, a postgres:// URL, or ":memory:" for one that is never written to disk. An older
 * format is migrated.
 *
 * @example
 * const store = await openStore(".whither", { create: false });
 * const { visits } = await store.revision();
 * await store.close();
 */
export async function openStore(location: string, options: OpenOptions = {}): Promise<Store> {
  return storeOn(await openBackend(location, options));
}

export function isPostgres(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

export async function openBackend(
  location: string,
  { create = true, readOnly = false }: OpenOptions,
): Promise<Backend> {
  if (location === "" || (location.includes("://") && !isPostgres(location))) {
    // The location is not repeated, as it may hold a password.
    const remedy = "Give --workspace a folder or a postgres:// URL.";
    throw new WhitherError("invalid-input", "The workspace is neither a folder nor a PostgreSQL URL.", remedy);
  }
  const backend = isPostgres(location)
    ? (await import("./postgres.ts")).postgresBackend(location)
    : sqliteBackend(location, { create, readOnly });
  try {
    const format = await formatOf(backend);
    if (format === 0 && !create && location !== IN_MEMORY) throw missingWorkspace(backend.location);
    if (!readOnly || format < FORMAT || !isPostgres(location)) await backend.prepare();
    if (format < FORMAT) await migrate(backend);
    return backend;
  } catch (error) {
    await backend.close();
    throw error;
  }
}

function storeOn(backend: Backend): Store {
  const { db } = backend;
  const selectRevision = db.selectFrom("workspace").select(REVISION_COLUMNS).compile();
  return {
    folder: backend.folder,
    revision: async () => (await db.executeQuery(selectRevision)).rows[0]!,
    addVisits: (batches, places) => addVisits(backend, batches, places),
    endVisit: (visit, untilMs) => endVisit(db, visit, untilMs),
    removeVisit: (visit) => removeVisit(db, visit),
    imports: () => selectImports(db),
    undoImport: (id) => undoImport(backend, id),
    ...correctionMethods(db),
    importVisits: (batches, source) => importVisits(backend, batches, source),
    visits: (span, user) => visitPages(backend, span, user),
    visitsNear: (...near) => visitsNear(backend, ...near),
    hasUser: (user) => hasUser(db, oneSpelling(user)),
    zones: () => selectZones(db),
    places: () => selectPlaces(db),
    placeIds: (like) => selectPlaceIds(db, like),
    history: (held) => readHistory(backend, held),
    ...learnedMethods(db),
    ...predictionMethods(db),
    ...transcriptMethods(backend),
    forget: (user) => forget(backend, oneSpelling(user)),
    prune: (retention) => prune(backend, retention),
    compact: backend.compact,
    status: () => statusOf(backend),
    close: backend.close,
  };
}

/** Opens a workspace that must exist, and closes it after the work. */
export async function withStore<T>(
  location: string,
  work: (store: Store) => Promise<T>,
  options: OpenOptions = {},
): Promise<T> {
  const store = await openStore(location, { create: false, ...options });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
