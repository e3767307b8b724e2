import type { ImportRecord } from "../../domain/corrections.ts";
import { formatInstant } from "../../domain/time.ts";
import { type Incoming, writeVisits } from "../adding.ts";
import type { Backend } from "../backend.ts";
import { listPlaces } from "../places.ts";
import type { Database } from "../schema.ts";
import type { Batches, Imported, ImportSource, Revision } from "../store.ts";
import { chunksOf } from "../write.ts";
import { setAside } from "./replaced.ts";
import { Changes, changesFor } from "./retold.ts";
import { spansOf } from "./spans.ts";
import { stagedByUser, unstage } from "./staging.ts";

async function load(
  backend: Backend,
  trx: Database,
  revision: Revision,
  { rows, areFirst }: Incoming,
  retold: ImportSource["retold"],
) {
  if (areFirst) {
    return { changes: new Changes(), written: await backend.loadVisits(trx, rows) };
  }
  const changes = await changesFor(stagedByUser(backend, trx, rows, revision.visits), retold);
  await setAside(backend, trx, revision, changes);
  return { changes, written: await unstage(backend, trx, revision.visits, changes) };
}

export async function importVisits(backend: Backend, batches: Batches, source: ImportSource): Promise<Imported> {
  const { files, zone, places = [], retold, madeMs = Date.now() } = source;
  const { result } = await writeVisits(backend, batches, async (trx, revision, given) => {
    const id = ++revision.imports;
    const after = revision.visits;
    const { changes, written } = await load(backend, trx, revision, given, retold);
    if (await listPlaces(trx, places, id)) revision.places++;
    for (const chunk of chunksOf(zone === undefined ? [] : given.ids.users)) {
      const rows = chunk.map((user) => ({ user_id: user, import_id: id, zone: zone! }));
      await trx.insertInto("zones").values(rows).execute();
      revision.zones++;
    }

    const { extended, replaced, differing } = changes.counts;
    const imported = written - changes.joined.length;
    const counts = { imported, duplicates: given.count - imported - extended, replaced, extended };
    const record: ImportRecord = { id: String(id), made: formatInstant(madeMs), files, zone: zone ?? null, ...counts };
    const [own, repeated] = [
      JSON.stringify(written > 0 ? [[after, after + given.count]] : []),
      JSON.stringify(spansOf(changes.repeated)),
    ];
    await trx
      .insertInto("imports")
      .values({ id, json: JSON.stringify(record), own, repeated })
      .execute();
    return { written, result: { id: record.id, ...counts, differing, ids: given.ids } };
  });
  return result;
}

export async function selectImports(db: Database): Promise<ImportRecord[]> {
  return (await db.selectFrom("imports").select("json").orderBy("id").execute()).map(({ json }) => JSON.parse(json));
}

export async function selectZones(db: Database): Promise<Map<string, string>> {
  const rows = await db.selectFrom("zones").select(["user_id", "zone"]).orderBy("seq").execute();
  return new Map(rows.map((row) => [row.user_id, row.zone]));
}
