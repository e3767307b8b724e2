import type { PlaceEntry } from "../domain/visit.ts";
import { Columns } from "../history/index/columns.ts";
import type { Backend } from "./backend.ts";
import { adopter, listPlaces } from "./places.ts";
import { indexColumns, readHistory } from "./read-history.ts";
import { type Database, rowOf, type VisitRow } from "./schema.ts";
import type { Batches, Imported, Revision, Written } from "./store.ts";
import { write } from "./write.ts";

/** Fewer visits are left for the next question to index, which takes it under a second. */
const INDEXED_AT_ONCE = 200_000;

/** Visits on their way in. */
export interface Incoming {
  /** Numbered from the workspace's last number on. A duplicate leaves a gap. */
  rows: AsyncIterable<VisitRow[]>;
  /** How many have been read. */
  count: number;
  /** Whether the workspace holds no others. */
  areFirst: boolean;
  /** Those of the visits read so far. */
  ids: Imported["ids"];
}

/**
 * A write that adds visits, of which `load` says how many were new. If they are many it then indexes them, so that the
 * next question need not. A workspace's first visits are indexed as they pass, which spares reading them back.
 */
export async function writeVisits<Loaded extends { written: number }>(
  backend: Backend,
  batches: Batches,
  load: (trx: Database, revision: Revision, incoming: Incoming) => Promise<Loaded>,
): Promise<Loaded> {
  const columns = new Columns();
  const { loaded, revision } = await write(backend.db, async (trx, revision) => {
    const [adopt, last] = [await adopter(trx), revision.visits];
    async function* rows(): AsyncIterable<VisitRow[]> {
      for await (const batch of batches) {
        const visits = adopt ? batch.map(adopt) : batch;
        if (incoming.areFirst && backend.folder) columns.add(visits);
        else {
          for (const { user, place } of visits) {
            columns.users.of(user);
            columns.places.of(place);
          }
        }
        yield visits.map((visit) => rowOf(visit, last + ++incoming.count));
      }
    }
    const areFirst = !(await trx.selectFrom("visits").select("seq").limit(1).executeTakeFirst());
    const incoming: Incoming = {
      rows: rows(),
      count: 0,
      areFirst,
      ids: { users: columns.users.all, places: columns.places.all },
    };
    const loaded = await load(trx, revision, incoming);
    if (loaded.written > 0) revision.visits += incoming.count;
    return { loaded, revision };
  });
  if (loaded.written > INDEXED_AT_ONCE && backend.folder) {
    await (columns.length > 0
      ? indexColumns(backend, revision, columns, loaded.written < columns.length)
      : readHistory(backend));
  }
  return loaded;
}

export async function addVisits(backend: Backend, batches: Batches, places: PlaceEntry[] = []): Promise<Written> {
  const { written, given } = await writeVisits(backend, batches, async (trx, revision, incoming) => {
    const written = await backend.loadVisits(trx, incoming.rows);
    if (await listPlaces(trx, places, null)) revision.places++;
    return { written, given: incoming.count };
  });
  return { imported: written, duplicates: given - written };
}
