import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { CompiledQuery } from "kysely";
import { WhitherError } from "../domain/errors.ts";
import type { IndexStorage } from "./index-storage.ts";
import type { Database, VisitRow } from "./schema.ts";

export interface OpenOptions {
  /** Whether a missing workspace is made (the default) or refused. */
  create?: boolean;
  /** Says that nothing will be written, so that a workspace which cannot be written opens too. */
  readOnly?: boolean;
}

export type RowBatches = AsyncIterable<VisitRow[]> | Iterable<VisitRow[]>;

/** What SQLite and PostgreSQL each do in their own way. Everything else in the store is written once. */
export interface Backend {
  /** Safe to print: it holds no password. */
  location: string;
  folder: string | undefined;
  db: Database;
  /** Undefined for a workspace in memory. */
  index: IndexStorage | undefined;
  checkpointer: BaseCheckpointSaver;
  /** The checkpointer's tables. */
  checkpointTables: string[];
  /** Column types: an id that sorts by its bytes, a key that we number, one that the database numbers, and bytes. */
  types: { id: string; key: string; serialKey: string; bytes: string };
  hasTables(db: Database): Promise<boolean>;
  /** Keeps other processes from migrating until this transaction ends. */
  lockSchema(trx: Database): Promise<void>;
  /** Settings and checkpoint tables, once the format is known to be one that we may write. */
  prepare(): Promise<void>;
  /** The quickest way in. It skips duplicates, and returns how many rows were new. */
  loadVisits(trx: Database, batches: RowBatches, table?: "visits" | "staged"): Promise<number>;
  /** The quickest way out. Inside a transaction it must be given that. */
  visitRows(query: CompiledQuery, trx?: Database): Promise<VisitRow[]>;
  /** Ends every queued run. Jobs and their results are packed, so whose visits they hold cannot be told. */
  cancelQueued?(): Promise<void>;
  /** Rewrites the data files, so that they hold no byte of any deleted row. */
  compact(): Promise<void>;
  bytes(): Promise<number>;
  close(): Promise<void>;
  /** Where deleted rows may live on even so, in words. */
  beyondReach: string[];
}

export function missingWorkspace(location: string): WhitherError {
  const remedy = "Run `whither import FILE` to make one, or point --workspace at yours.";
  return new WhitherError("not-found", `There is no workspace at ${location}.`, remedy);
}
