import { randomUUID } from "node:crypto";
import { WhitherError } from "../domain/errors.ts";
import type { BuiltIndex, Index } from "../history/index/build.ts";
import { INDEX_VERSION, type Layout } from "../history/index/layout.ts";
import { Words } from "../history/index/words.ts";
import type { Backend } from "./backend.ts";
import type { Revision } from "./store.ts";
import { write } from "./write.ts";

/** How far a history has followed its workspace. */
export type Basis = Pick<Revision, "epoch" | "visits" | "places">;

/** It comes first, as JSON after its length. */
interface Header {
  version: number;
  /** The database holds the same. So an index is never taken for that of a restored or another workspace. */
  name: string;
  basis: Basis;
  layout: Layout;
}

const LENGTH_BYTES = 4;

function headerIn(text: string): Header | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The stored index, unless it is missing, cut short or not this workspace's. */
export async function openIndex(backend: Backend): Promise<{ index: Index; basis: Basis } | undefined> {
  const { index_name } = await backend.db.selectFrom("workspace").select("index_name").executeTakeFirstOrThrow();
  const stored = index_name === null ? undefined : await backend.index?.open();
  if (!stored) return undefined;
  const { bytes, read } = stored;
  const bytesAt = (from: number, length: number) => {
    const target = Buffer.alloc(Math.min(length, bytes + LENGTH_BYTES));
    read(target, from);
    return target;
  };
  const start = LENGTH_BYTES + bytesAt(0, LENGTH_BYTES).readUInt32LE();
  const header = headerIn(bytesAt(LENGTH_BYTES, start - LENGTH_BYTES).toString());
  if (header?.version !== INDEX_VERSION || header.name !== index_name) return undefined;
  const { layout, basis } = header;
  if (bytes !== start + 4 * layout.words) return undefined;
  return { basis, index: { layout, words: new Words(layout.words, (target, from) => read(target, start + from)) } };
}

/** Replaces the stored index, unless visits have been removed or changed since it was built. */
export async function saveIndex(backend: Backend, { epoch, visits, places }: Basis, { layout, parts }: BuiltIndex) {
  const name = randomUUID();
  const header: Header = { version: INDEX_VERSION, name, basis: { epoch, visits, places }, layout };
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  const body = parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  const saving = backend.index?.save(name, [length, json, ...body], (finish) =>
    write(backend.db, async (trx, latest) => {
      if (latest.epoch !== epoch || latest.places !== places) return;
      await finish(trx);
      await trx.updateTable("workspace").set({ index_name: name }).execute();
      await trx.deleteFrom("edits").execute();
    }),
  );
  await saving?.catch((error: unknown) => {
    // A full or read-only disk is no reason to refuse a question.
    if (!(error instanceof WhitherError ? error.code === "workspace" : error instanceof Error && "syscall" in error))
      throw error;
  });
}
