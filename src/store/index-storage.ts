import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { open, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { ReadAt } from "../history/index/words.ts";
import type { Database } from "./schema.ts";

export const INDEX_FILE = "whither.index";

/** Where a workspace keeps the bytes of its index. They are derived: without them it only opens more slowly. */
export interface IndexStorage {
  /** The bytes as they are now, whatever is saved later. Undefined if there are none. */
  open(): Promise<{ bytes: number; read: ReadAt } | undefined>;
  /** Writes what it can without the workspace's lock, and gives the last step to `locked`, which runs it or not. */
  save(
    name: string,
    parts: Uint8Array[],
    locked: (finish: (trx: Database) => Promise<void>) => Promise<void>,
  ): Promise<void>;
  remove(): Promise<void>;
}

/** A view of the history may be held for any time, so its file stays open until nothing can read from it. */
const openFiles = new FinalizationRegistry<number>((descriptor) => closeSync(descriptor));
/** A file this small is read at once, which is quicker and holds nothing open. */
const SMALL_BYTES = 2 ** 24;

const readerOf =
  (all: Uint8Array): ReadAt =>
  (target, from) =>
    target.set(all.subarray(from, from + target.length));

/** A file beside the database. It is replaced by renaming, so a process that has the old one open reads on. */
export function indexFile(folder: string): IndexStorage {
  const file = join(folder, INDEX_FILE);
  return {
    async open() {
      let descriptor: number;
      try {
        descriptor = openSync(file, "r");
      } catch {
        return undefined;
      }
      const bytes = fstatSync(descriptor).size;
      const read: ReadAt = (target, from) => void readSync(descriptor, target, 0, target.length, from);
      if (bytes > SMALL_BYTES) {
        openFiles.register(read, descriptor);
        return { bytes, read };
      }
      const all = new Uint8Array(bytes);
      read(all, 0);
      closeSync(descriptor);
      return { bytes, read: readerOf(all) };
    },
    async save(name, parts, locked) {
      const draft = `${file}.${name}`;
      try {
        const handle = await open(draft, "wx", 0o600);
        await handle
          .writeFile(parts as unknown as Uint8Array)
          .then(() => handle.sync())
          .finally(() => handle.close());
        await locked(() => rename(draft, file));
      } finally {
        await rm(draft, { force: true });
      }
    },
    async remove() {
      for (const name of await readdir(folder))
        if (name.startsWith(INDEX_FILE)) await rm(join(folder, name), { force: true });
    },
  };
}

/** Small enough for one value in the database's driver. */
const PART_BYTES = 2 ** 24;

/** A table, for a workspace with no folder. Each process reads all of it, and leaves nothing on its own disk. */
export function indexTable(db: Database): IndexStorage {
  return {
    async open() {
      const parts = await db.selectFrom("index_parts").select("bytes").orderBy("part").execute();
      const all = Buffer.concat(parts.map(({ bytes }) => bytes));
      return parts.length === 0 ? undefined : { bytes: all.length, read: readerOf(all) };
    },
    save: (_, parts, locked) =>
      locked(async (trx) => {
        await trx.deleteFrom("index_parts").execute();
        const all = Buffer.concat(parts);
        for (let part = 0; part * PART_BYTES < all.length; part++) {
          const bytes = all.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
          await trx.insertInto("index_parts").values({ part, bytes }).execute();
        }
      }),
    remove: async () => void (await db.deleteFrom("index_parts").execute()),
  };
}
