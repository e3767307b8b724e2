import type { Undone } from "../../domain/corrections.ts";
import { WhitherError } from "../../domain/errors.ts";
import type { Backend } from "../backend.ts";
import { factsOf, settleLoss } from "../loss.ts";
import { countVisits, deleteVisits, lessonSources, markLeftovers, takeLessons } from "../removal.ts";
import type { Database } from "../schema.ts";
import { selectVisit } from "../visits.ts";
import { write } from "../write.ts";
import { restore } from "./replaced.ts";
import { conditionsOf, holds, joinSpans, type Spans, shared, without } from "./spans.ts";

/** Gives each of an import's visits to the first other import that holds it too. Returns who got which. */
async function handOver(trx: Database, own: Spans): Promise<Map<number, Spans>> {
  const heirs = new Map<number, Spans>();
  let left = own;
  for (const other of await trx.selectFrom("imports").select(["id", "own", "repeated"]).orderBy("id").execute()) {
    const taken = shared(left, JSON.parse(other.repeated));
    if (taken.length === 0) continue;
    left = without(left, taken);
    heirs.set(other.id, taken);
    const all = JSON.stringify(joinSpans(JSON.parse(other.own), taken));
    await trx.updateTable("imports").set({ own: all }).where("id", "=", other.id).execute();
  }
  return heirs;
}

/**
 * A replaced visit must not come back beside its successor. So where that lives on in another import, or has been
 * replaced in its turn, the visit becomes that import's to restore.
 */
async function passOnReplaced(trx: Database, id: number, heirs: Map<number, Spans>): Promise<void> {
  const rows = await trx
    .selectFrom("replaced as ours")
    .leftJoin("replaced as later", "later.seq", "ours.by_seq")
    .select(["ours.seq", "ours.by_seq", "later.import_id as laterImport", "later.by_seq as laterBy"])
    .where("ours.import_id", "=", id)
    .execute();
  for (const { seq, by_seq, laterImport, laterBy } of rows) {
    const heir = [...heirs].find(([, spans]) => holds(spans, by_seq))?.[0];
    // A successor that is itself set aside, but has an heir, stays set aside, and this visit waits behind it.
    const next = heir === undefined ? { import_id: laterImport, by_seq: laterBy } : { import_id: heir, by_seq };
    if (next.import_id === null || next.by_seq === null) continue;
    await trx
      .updateTable("replaced")
      .set({ import_id: next.import_id, by_seq: next.by_seq })
      .where("seq", "=", seq)
      .execute();
  }
}

/** Leaves the workspace as it would be had the import never been made, whichever imports came after it. */
export function undoImport(backend: Backend, typedId: string): Promise<Undone> {
  return write(backend.db, async (trx, revision) => {
    const id = /^\d{1,15}$/.test(typedId) ? Number(typedId) : 0;
    const record = await trx.deleteFrom("imports").where("id", "=", id).returning("own").executeTakeFirst();
    if (!record)
      throw new WhitherError("not-found", `There is no import "${typedId}".`, "`whither imports` lists them.");
    const own: Spans = JSON.parse(record.own);
    const heirs = await handOver(trx, own);
    const kept = joinSpans(...heirs.values());
    const picks = conditionsOf(without(own, kept));
    await passOnReplaced(trx, id, heirs);
    for (const picked of picks) await trx.deleteFrom("replaced").where(picked).execute();

    const facts = await factsOf(trx, picks);
    const sources = await lessonSources(trx, picks);
    const visits = await deleteVisits(trx, revision, picks);
    const restored = await restore(backend, trx, revision, id);
    // A stay that the import only extended is back, and its lessons stand.
    const gone = [];
    for (const visit of sources)
      if (!(await selectVisit(trx, visit).select("seq").executeTakeFirst())) gone.push(visit);
    const lessons = await takeLessons(trx, revision, gone);
    await trx.deleteFrom("zones").where("import_id", "=", id).execute();
    const listed = await trx.deleteFrom("listings").where("import_id", "=", id).executeTakeFirstOrThrow();
    if (listed.numDeletedRows > 0) revision.places++;
    revision.zones++;
    const { places } = await settleLoss(trx, revision, facts);
    await markLeftovers(trx);
    const fitted = trx.selectFrom("fitted").select("kind").where("reach_ms", ">=", facts.fromMs).orderBy("kind");
    return {
      id: String(id),
      visits,
      restored,
      kept: await countVisits(trx, conditionsOf(kept)),
      places: places.size,
      lessons: [...lessons.values()].flat().length,
      fitted: visits === 0 ? [] : (await fitted.execute()).map(({ kind }) => kind),
    };
  });
}
