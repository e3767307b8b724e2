import type { Backend } from "../backend.ts";
import { adopter } from "../places.ts";
import { deleteVisits, takeLessons } from "../removal.ts";
import { type Database, rowOf, type StoredVisit, storedOf, type Tables, VISIT_COLUMNS } from "../schema.ts";
import type { Revision } from "../store.ts";
import { selectVisit } from "../visits.ts";
import { chunksOf } from "../write.ts";
import type { Changes } from "./retold.ts";
import { conditionsOf, holds, type Spans, spansOf } from "./spans.ts";

/** What is kept of a visit that an import removed, until the import is undone or the user forgotten. */
export interface Replaced {
  visit: StoredVisit;
  lessons: Tables["lessons"][];
}

/** Takes out the stored visits that give way to the import under way. A stay that only ends later keeps its lessons. */
export async function setAside(backend: Backend, trx: Database, revision: Revision, { replaced, joined }: Changes) {
  const successors = new Map(replaced);
  const starts = new Map(joined.map(({ seq, atMs }) => [seq, atMs]));
  for (const chunk of chunksOf([...successors.keys()])) {
    const rows = trx.selectFrom("visits").select(VISIT_COLUMNS).where("seq", "in", chunk);
    const visits = (await backend.visitRows(rows.compile(), trx)).map(storedOf);
    const moved = visits.filter(({ seq, atMs }) => starts.get(successors.get(seq)!) !== atMs);
    const lessons = await takeLessons(trx, revision, moved);
    const values = visits.map((visit) => ({
      seq: visit.seq,
      user_id: visit.user,
      import_id: revision.imports,
      by_seq: successors.get(visit.seq)!,
      json: JSON.stringify({ visit, lessons: lessons.get(visit.seq) ?? [] } satisfies Replaced),
    }));
    await trx.insertInto("replaced").values(values).execute();
  }
  await deleteVisits(trx, revision, conditionsOf(spansOf([...successors.keys()])));
}

/** A visit whose user, place and start another import has written meanwhile waits for that one to be undone. */
async function holdBack(trx: Database, entries: Replaced[], imports: { id: number; own: Spans }[]): Promise<void> {
  for (const { visit } of entries) {
    const { seq } = await selectVisit(trx, visit).select("seq").executeTakeFirstOrThrow();
    const writer = seq === visit.seq ? undefined : imports.find(({ own }) => holds(own, seq));
    if (!writer) continue;
    await trx.updateTable("replaced").set({ import_id: writer.id, by_seq: seq }).where("seq", "=", visit.seq).execute();
  }
}

/** Puts back what an import still has set aside, each visit under its old number. Returns how many there were. */
export async function restore(backend: Backend, trx: Database, revision: Revision, importId: number): Promise<number> {
  const adopt = await adopter(trx);
  const imports = (await trx.selectFrom("imports").select(["id", "own"]).execute()).map(({ id, own }) => ({
    id,
    own: JSON.parse(own),
  }));
  const theirs = trx.selectFrom("replaced").where("import_id", "=", importId).orderBy("seq");
  let restored = 0;
  for (const chunk of chunksOf((await theirs.select("seq").execute()).map(({ seq }) => seq))) {
    const entries = (await theirs.select("json").where("seq", "in", chunk).execute()).map(({ json }): Replaced => {
      const { visit, lessons } = JSON.parse(json);
      return { visit: adopt?.(visit) ?? visit, lessons };
    });
    const written = await backend.loadVisits(trx, [entries.map(({ visit }) => rowOf(visit, visit.seq))]);
    if (written < entries.length) await holdBack(trx, entries, imports);
    restored += written;
    const back = await trx
      .deleteFrom("replaced")
      .where("import_id", "=", importId)
      .where("seq", "in", chunk)
      .returning("json")
      .execute();
    for (const lessons of chunksOf(back.flatMap(({ json }) => (JSON.parse(json) as Replaced).lessons))) {
      await trx
        .insertInto("lessons")
        .values(lessons)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      revision.unlearned++;
    }
  }
  if (restored > 0) revision.epoch++;
  return restored;
}
