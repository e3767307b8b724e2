import type { Visit } from "../domain/visit.ts";
import type { Backend } from "./backend.ts";
import { listPlaces } from "./places.ts";
import type { Database } from "./schema.ts";
import type { Imported, ImportSource } from "./store.ts";
import { insertVisits } from "./visits.ts";
import { chunksOf, write } from "./write.ts";

export function importVisits(
  backend: Backend,
  batches: AsyncIterable<Visit[]> | Iterable<Visit[]>,
  { files, zone, places = [], madeMs = Date.now() }: ImportSource,
): Promise<Imported> {
  return write(backend.db, async (trx, revision) => {
    const id = ++revision.imports;
    const after = revision.visits;
    const users = new Set<string>();
    async function* noted() {
      for await (const batch of batches) {
        if (zone !== undefined) for (const { user } of batch) users.add(user);
        yield batch;
      }
    }
    const written = await insertVisits(backend, trx, noted(), after);
    if (written.imported > 0) revision.visits += written.imported + written.duplicates;
    if (await listPlaces(trx, places, id)) revision.places++;
    for (const chunk of chunksOf([...users])) {
      const rows = chunk.map((user) => ({ user_id: user, import_id: id, zone: zone! }));
      await trx.insertInto("zones").values(rows).execute();
    }
    const counts = { ...written, replaced: 0, extended: 0 };
    const json = JSON.stringify({ madeMs, files, zone: zone ?? null, ...counts });
    const own = JSON.stringify([[after, revision.visits]]);
    await trx.insertInto("imports").values({ id, json, own, repeated: "[]" }).execute();
    return { id: String(id), ...counts, differing: 0 };
  });
}

export async function selectZones(db: Database): Promise<Map<string, string>> {
  const rows = await db.selectFrom("zones").select(["user_id", "zone"]).orderBy("seq").execute();
  return new Map(rows.map((row) => [row.user_id, row.zone]));
}
