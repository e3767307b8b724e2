import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import { sql } from "kysely";
import type { Backend } from "./backend.ts";
import { type Holdings, holdingsIn, joinHoldings } from "./holdings.ts";
import { PackingSaver } from "./packing-saver.ts";
import type { Tables } from "./schema.ts";
import type { Store } from "./store.ts";

type TranscriptMethods = Pick<
  Store,
  "deferCheckpoints" | "saveTranscript" | "holdings" | "transcript" | "checkpointer"
>;

const compressed = (data: string | Uint8Array) => deflateRawSync(data, { level: constants.Z_BEST_SPEED });

/** What is kept of a run when it comes to rest: its transcript, whose data it holds, and its checkpoints. */
export function transcriptMethods({ db, checkpointer: inner }: Backend): TranscriptMethods {
  // The statements are compiled once, as every stored prediction runs them.
  function reader<Column extends keyof Tables["transcripts"]>(column: Column) {
    const query = sql`select ${sql.ref(column)} from transcripts where id = ${""}`.compile(db);
    return async (id: string) =>
      (await db.executeQuery<Tables["transcripts"]>({ ...query, parameters: [id] })).rows[0]?.[column];
  }
  const [holdsOf, bytesOf, threadOf] = [reader("holds"), reader("bytes"), reader("thread")];
  const upsert = sql`insert into transcripts (holds, bytes, thread, id)
    select ${""}, ${""}, ${""}, id from predictions where id = ${""} on conflict (id) do update
    set holds = excluded.holds, bytes = excluded.bytes, thread = coalesce(excluded.thread, transcripts.thread)`.compile(
    db,
  );

  const checkpointer = new PackingSaver(inner, {
    async get(id) {
      const thread = await threadOf(id);
      return thread ? inflateRawSync(thread) : undefined;
    },
    clear: async (id) =>
      void (await db.updateTable("transcripts").set({ thread: null }).where("id", "=", id).execute()),
  });
  async function holdings(id: string): Promise<Holdings> {
    const holds = await holdsOf(id);
    return holds ? JSON.parse(holds) : holdingsIn(null);
  }
  return {
    checkpointer,
    deferCheckpoints: (id) => checkpointer.defer(id),
    holdings,
    saveTranscript: (id, transcript, holds) =>
      checkpointer.pack(id, async (packed) => {
        const inState = holdingsIn(packed?.values.map(([channel, value]) => ({ [channel]: value })));
        const all = JSON.stringify([await holdings(id), holds, inState].reduce(joinHoldings));
        const parameters = [all, compressed(JSON.stringify(transcript)), packed ? compressed(packed.bytes) : null, id];
        await db.executeQuery({ ...upsert, parameters });
      }),
    async transcript(id) {
      const bytes = await bytesOf(id);
      return bytes && JSON.parse(inflateRawSync(bytes).toString());
    },
  };
}
