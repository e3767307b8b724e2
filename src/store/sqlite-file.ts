import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { messageOf, WhitherError } from "../domain/errors.ts";
import type { OpenOptions } from "./backend.ts";
import { missingWorkspace } from "./backend.ts";

export const DATABASE_FILE = "whither.db";

interface OpenDatabase {
  sqlite: Sqlite.Database;
  /** To be called once it is closed. */
  discard?: () => void;
}

/** The system's code for why a path cannot be used so, if it cannot. */
function refusal(path: string, mode: number): string | undefined {
  try {
    accessSync(path, mode);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

/** Even to read, SQLite writes side files, and an older format must be migrated. So a private copy is opened. */
function openCopy(file: string): OpenDatabase {
  const folder = mkdtempSync(join(tmpdir(), "whither-"));
  const discard = () => {
    process.off("exit", discard);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", discard);
  const copy = join(folder, DATABASE_FILE);
  for (const suffix of ["", "-wal"].filter((ending) => existsSync(file + ending))) {
    copyFileSync(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
    chmodSync(copy + suffix, 0o600);
  }
  return { sqlite: new Sqlite(copy), discard };
}

export function openDatabase(folder: string, { create, readOnly }: OpenOptions): OpenDatabase {
  const file = join(folder, DATABASE_FILE);
  const unreadable = refusal(file, constants.R_OK);
  if (unreadable === "EACCES" || unreadable === "EPERM") {
    const remedy = "Run as its owner, or check the mode of the folder and its files.";
    throw new WhitherError("workspace", `The workspace ${folder} is unreadable (permission denied).`, remedy);
  }
  if (unreadable && !create) throw missingWorkspace(folder);
  if (!unreadable && (refusal(file, constants.W_OK) || refusal(folder, constants.W_OK))) {
    if (readOnly) return openCopy(file);
    const remedy = "Make it writable, or use `whither copy`. `export` and `status` work as it is.";
    throw new WhitherError("workspace", `The workspace ${folder} is read-only.`, remedy);
  }
  try {
    if (unreadable) {
      // SQLite gives its side files the mode of this one.
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      closeSync(openSync(file, "a", 0o600));
    }
    return { sqlite: new Sqlite(file, { timeout: 0 }) };
  } catch (cause) {
    const remedy = "Give --workspace a folder that you can write to.";
    throw new WhitherError("workspace", `${folder} cannot hold a workspace (${messageOf(cause)}).`, remedy, { cause });
  }
}
