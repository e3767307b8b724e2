import { deserialize, serialize } from "node:v8";
import type { Database } from "./schema.ts";
import type { Revision, Store } from "./store.ts";
import { write } from "./write.ts";

/** Small enough for one value in either database's driver. */
const PART_BYTES = 2 ** 25;

/** What a snapshot depends on, apart from its visits. An empty value's bytes name V8's format. */
const basisOf = ({ epoch, places }: Revision) => `${epoch} ${places} ${serialize(null).toString("hex")}`;

/** The visits, packed. It is derived: without it a workspace is the same, and only opens more slowly. */
export function snapshotMethods(db: Database): Pick<Store, "snapshot" | "saveSnapshot"> {
  return {
    async snapshot(revision) {
      const parts = await db
        .selectFrom("snapshot")
        .select(["visits", "bytes"])
        .where("basis", "=", basisOf(revision))
        .where("visits", "<=", revision.visits)
        .orderBy("part")
        .execute();
      return parts[0] && { upTo: parts[0].visits, packed: deserialize(Buffer.concat(parts.map(({ bytes }) => bytes))) };
    },
    saveSnapshot: (read, packed) =>
      write(db, async (trx, latest) => {
        // Someone may have been forgotten since these visits were read.
        if (basisOf(read) !== basisOf(latest)) return;
        await trx.deleteFrom("snapshot").execute();
        const all = serialize(packed);
        for (let part = 0; part * PART_BYTES < all.length; part++) {
          const bytes = all.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
          await trx
            .insertInto("snapshot")
            .values({ part, basis: basisOf(read), visits: read.visits, bytes })
            .execute();
        }
      }),
  };
}
