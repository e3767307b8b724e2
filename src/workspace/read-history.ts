import { WhitherError } from "../domain/errors.ts";
import { History } from "../history/history.ts";
import type { Revision, Store } from "../store/store.ts";
import { PAGE_VISITS } from "../store/visits.ts";

/** A snapshot is taken when opening has laid this many visits one by one, and at least this share of them all. */
export const SNAPSHOT_AFTER = { visits: 10_000, share: 1 / 32 };

/** Reads a workspace's visits from its snapshot and the rows since, and leaves a new snapshot if that was slow. */
export async function readHistory(store: Store, revision: Revision): Promise<History> {
  const stored = await store.snapshot(revision);
  // Each page could reach back into the snapshot and have it laid again, so it is worth only one.
  const snapshot = stored && revision.visits - stored.upTo <= PAGE_VISITS ? stored : undefined;
  const history = new History(await store.places(), snapshot?.packed);
  for await (const page of store.visits({ after: snapshot?.upTo ?? 0, upTo: revision.visits })) history.add(page);

  if (history.laid >= Math.max(SNAPSHOT_AFTER.visits, SNAPSHOT_AFTER.share * revision.visits)) {
    await store.saveSnapshot(revision, history.pack()).catch((error: unknown) => {
      // A full or read-only disk is no reason to refuse a question.
      if (!(error instanceof WhitherError && error.code === "workspace")) throw error;
    });
  }
  return history;
}
