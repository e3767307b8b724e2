import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import type { Backend, OpenOptions } from "./backend.ts";
import { indexFile } from "./index-storage.ts";
import { quickSerde } from "./quick-serde.ts";
import type { Tables, VisitRow } from "./schema.ts";
import { DurableDriver, PatientConnection } from "./sqlite-driver.ts";
import { openDatabase } from "./sqlite-file.ts";
import { loadVisits } from "./sqlite-load.ts";

export const IN_MEMORY = ":memory:";

type TakeTurn = <T>(work: () => T | Promise<T>) => Promise<T>;

/**
 * LangGraph's saver, taking turns with the store so that it never writes inside one of the store's transactions. It
 * prepares a statement and a transaction for every write, so it is given kept ones.
 */
class SharingSaver extends SqliteSaver {
  readonly #takeTurn: TakeTurn;

  constructor(connection: PatientConnection, takeTurn: TakeTurn) {
    const inTransaction = connection.sqlite.transaction((work: () => unknown) => work());
    const prepare = (text: string) => connection.statement(text);
    const transaction =
      (work: (...args: unknown[]) => unknown) =>
      (...args: unknown[]) =>
        inTransaction(() => work(...args));
    super(Object.create(connection.sqlite, { prepare: { value: prepare }, transaction: { value: transaction } }));
    this.serde = quickSerde(this.serde);
    this.#takeTurn = takeTurn;
  }

  override setup(): void {
    super.setup();
  }

  override put(...args: Parameters<SqliteSaver["put"]>) {
    return this.#takeTurn(() => super.put(...args));
  }

  override putWrites(...args: Parameters<SqliteSaver["putWrites"]>) {
    return this.#takeTurn(() => super.putWrites(...args));
  }

  override deleteThread(threadId: string) {
    return this.#takeTurn(() => super.deleteThread(threadId));
  }
}

export function sqliteBackend(location: string, options: OpenOptions): Backend {
  const { sqlite, discard } =
    location === IN_MEMORY ? { sqlite: new Sqlite(IN_MEMORY) } : openDatabase(location, options);
  const connection = new PatientConnection(sqlite, location);
  const db = new Kysely<Tables>({
    dialect: {
      createDriver: () => new DurableDriver(connection),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (self) => new SqliteIntrospector(self),
    },
  });
  const takeTurn: TakeTurn = (work) => db.connection().execute(() => connection.whenFree(work));
  const checkpointer = new SharingSaver(connection, takeTurn);
  const pragma = (name: string) => Number(sqlite.pragma(name, { simple: true }));
  return {
    location,
    folder: location === IN_MEMORY ? undefined : location,
    db,
    index: location === IN_MEMORY ? undefined : indexFile(location),
    checkpointer,
    checkpointTables: ["checkpoints", "writes"],
    types: { id: "text", key: "integer primary key", serialKey: "integer primary key", bytes: "blob" },
    hasTables: async (via) =>
      (await sql`select 1 from sqlite_schema where name = 'workspace'`.execute(via)).rows.length > 0,
    // Every transaction here already excludes other writers.
    lockSchema: async () => {},
    prepare: () =>
      takeTurn(() => {
        checkpointer.setup();
        // The size limit gives back the log's space after a large import.
        sqlite.exec("pragma synchronous = normal; pragma journal_size_limit = 16000000");
      }),
    loadVisits: (_, batches, table = "visits") => loadVisits(connection, batches, table),
    async visitRows(query, trx) {
      const read = () => connection.statement(query.sql).raw().all(query.parameters) as VisitRow[];
      return trx ? read() : takeTurn(read);
    },
    async compact() {
      await takeTurn(() => sqlite.exec("vacuum"));
      // Old pages stay in the file and its log until the log is emptied, which waits for other processes' reads.
      await takeTurn(() => {
        if (pragma("wal_checkpoint(truncate)") !== 0) throw new Sqlite.SqliteError("database is locked", "SQLITE_BUSY");
      });
    },
    bytes: () => takeTurn(() => pragma("page_count") * pragma("page_size")),
    close: () => db.destroy().finally(discard),
    beyondReach: [],
  };
}
