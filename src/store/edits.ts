import type { PlaceEntry, VisitId } from "../domain/visit.ts";
import { firstVisitTo } from "./places.ts";
import type { Database, StoredVisit } from "./schema.ts";
import type { Revision } from "./store.ts";

/** One small change to the stored visits, which a reader can make to its history in place of reading them all again. */
export type Edit =
  | { removed: Pick<StoredVisit, "seq" | keyof VisitId | "lat" | "category"> }
  | { ended: VisitId & { seq: number; untilMs: number } }
  /** What the first visit to a place now says. */
  | { first: PlaceEntry };

/** Each edit is one epoch. An epoch without an edit is a change too large to tell. */
export async function logEdit(trx: Database, revision: Revision, edit: Edit): Promise<void> {
  await trx
    .insertInto("edits")
    .values({ epoch: ++revision.epoch, json: JSON.stringify(edit) })
    .execute();
}

/** Tells readers to describe a place again, if it has a visit. */
export async function logFirst(trx: Database, revision: Revision, place: string): Promise<void> {
  const first = await firstVisitTo(trx, place);
  if (first) await logEdit(trx, revision, { first });
}

/** The edits that lead from one epoch to another, if edits are all that happened. */
export async function editsBetween(db: Database, after: number, upTo: number): Promise<Edit[] | undefined> {
  if (after === upTo) return [];
  const span = db.selectFrom("edits").select("json").where("epoch", ">", after).where("epoch", "<=", upTo);
  const rows = await span.orderBy("epoch").execute();
  return rows.length === upTo - after ? rows.map(({ json }) => JSON.parse(json)) : undefined;
}
