import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import { sql } from "kysely";
import { type Holdings, holdingsIn, joinHoldings } from "./holdings.ts";
import type { Database } from "./schema.ts";
import type { Store } from "./store.ts";

export function transcriptMethods(db: Database): Pick<Store, "saveTranscript" | "holdings" | "transcript"> {
  // Compiled once, as every stored prediction runs them.
  const selectHolds = db.selectFrom("transcripts").select("holds").where("id", "=", "").compile();
  const upsert =
    sql`insert into transcripts (holds, bytes, id) select ${""}, ${""}, id from predictions where id = ${""}
    on conflict (id) do update set holds = excluded.holds, bytes = excluded.bytes`.compile(db);
  async function holdings(id: string): Promise<Holdings> {
    const [row] = (await db.executeQuery<{ holds: string }>({ ...selectHolds, parameters: [id] })).rows;
    return row ? JSON.parse(row.holds) : holdingsIn(null);
  }
  return {
    holdings,
    async saveTranscript(id, transcript, holds) {
      const all = joinHoldings(await holdings(id), holds);
      const bytes = deflateRawSync(JSON.stringify(transcript), { level: constants.Z_BEST_SPEED });
      await db.executeQuery({ ...upsert, parameters: [JSON.stringify(all), bytes, id] });
    },
    async transcript(id) {
      const row = await db.selectFrom("transcripts").select("bytes").where("id", "=", id).executeTakeFirst();
      return row?.bytes ? JSON.parse(inflateRawSync(row.bytes).toString()) : undefined;
    },
  };
}
