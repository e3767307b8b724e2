import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { Kysely, PostgresDialect, sql } from "kysely";
import type { Backend } from "./backend.ts";
import { indexTable } from "./index-storage.ts";
import { loadVisits } from "./postgres-load.ts";
import { openPool, QUEUE_SCHEMA, SCHEMA, withoutPassword } from "./postgres-pool.ts";
import { quickSerde } from "./quick-serde.ts";
import type { Database, Tables, VisitRow } from "./schema.ts";

export function postgresBackend(url: string): Backend {
  const pool = openPool(url);
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  const checkpointer = new PostgresSaver(pool, undefined, { schema: SCHEMA });
  checkpointer.serde = quickSerde(checkpointer.serde);
  const tables = sql<{ name: string }>`select tablename as name from pg_tables where schemaname = ${SCHEMA}`;
  async function lockSchema(trx: Database): Promise<void> {
    await sql`select pg_advisory_xact_lock(hashtext(${SCHEMA}))`.execute(trx);
  }
  return {
    location: withoutPassword(url),
    folder: undefined,
    db,
    index: indexTable(db),
    checkpointer,
    checkpointTables: ["checkpoints", "checkpoint_blobs", "checkpoint_writes"],
    types: { id: 'text collate "C"', key: "bigint primary key", serialKey: "bigserial primary key", bytes: "bytea" },
    hasTables: async (via) => (await tables.execute(via)).rows.some(({ name }) => name === "workspace"),
    lockSchema,
    prepare: () =>
      db.transaction().execute(async (trx) => {
        await lockSchema(trx);
        await checkpointer.setup();
      }),
    loadVisits,
    async visitRows(query, trx) {
      if (trx) return (await trx.executeQuery<object>(query)).rows.map((row) => Object.values(row) as VisitRow);
      return (await pool.query<VisitRow>({ text: query.sql, values: [...query.parameters], rowMode: "array" })).rows;
    },
    async cancelQueued() {
      const { rows } = await pool.query("select to_regclass($1) as runs", [`${QUEUE_SCHEMA}.runs`]);
      // Unlike a delete, this leaves no bytes in the data files.
      if (rows[0].runs) await pool.query(`truncate ${QUEUE_SCHEMA}.job, ${QUEUE_SCHEMA}.inputs, ${QUEUE_SCHEMA}.runs`);
    },
    async compact() {
      // The planner's statistics keep sample values, so they are taken again too.
      const names = (await tables.execute(db)).rows.map(({ name }) => sql.table(name));
      await sql`vacuum (full, analyze) ${sql.join(names)}`.execute(db);
    },
    async bytes() {
      const size = sql<{
        bytes: number;
      }>`select sum(pg_total_relation_size(name::text))::int8 as bytes from (${tables}) t`;
      return (await size.execute(db)).rows[0]!.bytes;
    },
    close: () => db.destroy(),
    beyondReach: ["PostgreSQL's write-ahead log, replicas and backups."],
  };
}
