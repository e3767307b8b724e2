import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import { messageOf, WhitherError } from "../domain/errors.ts";
import { type Backend, missingWorkspace } from "./backend.ts";
import type { Tables, VisitRow } from "./schema.ts";
import { DurableDriver, PatientConnection } from "./sqlite-driver.ts";
import { loadVisits } from "./sqlite-load.ts";

export const IN_MEMORY = ":memory:";
export const DATABASE_FILE = "whither.db";

type TakeTurn = <T>(work: () => T | Promise<T>) => Promise<T>;

/**
 * LangGraph's saver, taking turns with the store so that it never writes inside one of the store's transactions. It
 * prepares a statement for every write, so it is given the connection's kept ones.
 */
class SharingSaver extends SqliteSaver {
  readonly #takeTurn: TakeTurn;

  constructor(connection: PatientConnection, takeTurn: TakeTurn) {
    super(Object.create(connection.sqlite, { prepare: { value: (text: string) => connection.statement(text) } }));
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

function openFile(folder: string, create: boolean): Sqlite.Database {
  const file = join(folder, DATABASE_FILE);
  const exists = existsSync(file);
  if (!exists && !create) throw missingWorkspace(folder);
  try {
    if (!exists) {
      // SQLite gives its side files the mode of this one.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      closeSync(openSync(file, "a", 0o600));
    }
    return new Sqlite(file, { timeout: 0 });
  } catch (cause) {
    const remedy = "Give --workspace a folder that you can write to.";
    throw new WhitherError("workspace", `${folder} cannot hold a workspace (${messageOf(cause)}).`, remedy, { cause });
  }
}

export function sqliteBackend(location: string, create: boolean): Backend {
  const sqlite = location === IN_MEMORY ? new Sqlite(IN_MEMORY) : openFile(location, create);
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
    checkpointer,
    checkpointTables: { checkpoints: ["checkpoint", "metadata"], writes: ["value"] },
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
    loadVisits: (_, batches) => loadVisits(connection, batches),
    visitRows: (query) => takeTurn(() => connection.statement(query.sql).raw().all(query.parameters) as VisitRow[]),
    async compact() {
      await takeTurn(() => sqlite.exec("vacuum"));
      // Old pages stay in the file and its log until the log is emptied, which waits for other processes' reads.
      await takeTurn(() => {
        if (pragma("wal_checkpoint(truncate)") !== 0) throw new Sqlite.SqliteError("database is locked", "SQLITE_BUSY");
      });
    },
    bytes: () => takeTurn(() => pragma("page_count") * pragma("page_size")),
    beyondReach: [],
  };
}
