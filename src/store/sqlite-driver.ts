import { setTimeout as sleep } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { type CompiledQuery, type DatabaseConnection, type QueryResult, SqliteDriver } from "kysely";
import { LRUCache } from "lru-cache";
import { WhitherError } from "../domain/errors.ts";

/** Most writes take well under a millisecond, so the first retries come soon. */
const RETRY_MS = { first: 1, most: 8 };
/** Long enough to sit out another process's import of tens of millions of visits. */
const PATIENCE_MS = 600_000;

const FAULTS: [code: RegExp, cause: string, remedy: string][] = [
  [/^SQLITE_(FULL|IOERR)/, "could not be written: its disk is full or failing", "Free some space and try again."],
  [/^SQLITE_(READONLY|CANTOPEN|PERM)/, "cannot be opened for writing", "Check the owner and mode of its files."],
  [/^SQLITE_(CORRUPT|NOTADB)/, "is damaged", "Restore it from a backup, or import into a new --workspace."],
  [/^SQLITE_BUSY/, "is being held by another process", "Let that process finish and try again."],
];

export function sqliteCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

export function explainSqlite(error: unknown, location: string): unknown {
  const [, cause, remedy] = FAULTS.find(([code]) => code.test(sqliteCode(error))) ?? [];
  if (!cause || !remedy) return error;
  return new WhitherError("workspace", `The workspace ${location} ${cause}.`, remedy, { cause: error });
}

/** One connection that keeps its prepared statements, and waits for other writers without blocking the event loop. */
export class PatientConnection implements DatabaseConnection {
  readonly sqlite: Sqlite.Database;
  readonly #location: string;
  readonly #statements = new LRUCache<string, Sqlite.Statement>({ max: 100 });

  constructor(sqlite: Sqlite.Database, location: string) {
    this.sqlite = sqlite;
    this.#location = location;
  }

  statement(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.sqlite.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  async whenFree<T>(work: () => T | Promise<T>): Promise<T> {
    for (let waitedMs = 0, pauseMs = RETRY_MS.first; ; pauseMs = Math.min(2 * pauseMs, RETRY_MS.most)) {
      try {
        return await work();
      } catch (error) {
        const busy = sqliteCode(error).startsWith("SQLITE_BUSY");
        if (!busy || waitedMs >= PATIENCE_MS) throw explainSqlite(error, this.#location);
        await sleep(pauseMs);
        waitedMs += pauseMs;
      }
    }
  }

  exec(sql: string): Promise<unknown> {
    return this.whenFree(() => this.sqlite.exec(sql));
  }

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.whenFree(() => {
      const statement = this.statement(sql);
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    });
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }
}

/** Transactions take the write lock at once and reach the disk before they resolve. Lone statements skip that sync. */
export class DurableDriver extends SqliteDriver {
  readonly #connection: PatientConnection;

  constructor(connection: PatientConnection) {
    super({ database: connection.sqlite });
    this.#connection = connection;
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await super.acquireConnection();
    return this.#connection;
  }

  override async beginTransaction(): Promise<void> {
    await this.#connection.exec("pragma synchronous = full; begin immediate");
  }

  override async commitTransaction(): Promise<void> {
    await this.#connection.exec("commit; pragma synchronous = normal");
  }

  override async rollbackTransaction(): Promise<void> {
    // On a full disk SQLite has rolled back already.
    await this.#connection.exec(
      `${this.#connection.sqlite.inTransaction ? "rollback;" : ""} pragma synchronous = normal`,
    );
  }
}
