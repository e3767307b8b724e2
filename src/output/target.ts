import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { getSystemErrorMap } from "node:util";
import { WhitherError } from "../domain/errors.ts";

/** What a command writes, and how to recognise an earlier one. */
export interface OutputKind {
  /** With its article, as in "a run log". */
  name: string;
  /** Matches the start of every such file, and of no file that a person would bring. */
  opening: RegExp;
}

export interface OutputOptions {
  kind: OutputKind;
  /** The files and folders that the command reads. Entries that are no path, such as a topology's name, are harmless. */
  inputs?: readonly (string | undefined)[];
  /** Whether a file of another kind may be replaced. A database or an input never is. */
  overwrite?: boolean;
}

/** A workspace's database, with its index and SQLite's side files, which come and go. */
const DATABASE_NAME = /^whither\.(db(-wal|-shm|-journal)?|index)$/i;
const DATABASE_OPENING = "SQLite format 3\0";
const OPENING_BYTES = 65_536;

export const refusal = (cause: string, remedy = "Give another path.") =>
  new WhitherError("invalid-input", cause, remedy);

/** Why the operating system refused, as in "permission denied". It is undefined for any other error. */
export function systemReason(error: unknown): string | undefined {
  if (!(error instanceof Error && "syscall" in error)) return undefined;
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno!)?.[1] ?? "the disk refused it";
}

/** The operating system's refusal to write `path`, in words. Any other error is returned as it is. */
export function inPlainWords(error: unknown, path: string): unknown {
  const reason = systemReason(error);
  if (reason === undefined) return error;
  const remedy = ["ENOSPC", "EDQUOT", "EFBIG"].includes((error as NodeJS.ErrnoException).code!)
    ? "Free some space, or write to another disk."
    : "Give a path that you can write to.";
  return new WhitherError("invalid-file", `${path} could not be written: ${reason}.`, remedy, { cause: error });
}

/** Runs file operations on `path`, whose failures come out in plain words. */
export function writing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw inPlainWords(error, path);
  }
}

/** Does not throw, since an input need not be a path at all. */
const statOf = (path: string): Stats | undefined => (existsSync(path) ? statSync(path) : undefined);

/** Where a write to `path` lands, through any links, even one whose target does not exist yet. */
export function landingOf(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  const landing = join(landingOf(dirname(path)), basename(path));
  let link: string;
  try {
    link = readlinkSync(landing);
  } catch {
    return landing;
  }
  return landingOf(isAbsolute(link) ? link : dirname(landing) + sep + link);
}

export function openingOf(file: string): string {
  const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(OPENING_BYTES)];
  try {
    return bytes.toString("utf8", 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

const databaseRefusal = (path: string) => refusal(`${path} is a database, which Whither never writes over.`);

export function refuseDatabaseName(path: string, landing: string): void {
  if ([path, landing].some((name) => DATABASE_NAME.test(basename(name)))) throw databaseRefusal(path);
}

/**
 * Refuses a path that an output must not be written to. Every writer calls it; call it yourself before long work, so
 * that a mistake costs no time.
 *
 * @returns The file to replace, or `undefined` for a device or a pipe, which is written in place.
 */
export function checkOutput(path: string, { kind, inputs = [], overwrite }: OutputOptions): string | undefined {
  return writing(path, () => {
    if (path === "") throw refusal("The output's path is empty.", "Name a file.");
    const found = statSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory() || /[\\/]$/.test(path)) throw refusal(`${path} is a folder.`, "Name a file in it.");
    if (found && !found.isFile()) return undefined;
    const landing = landingOf(path);
    // By name before by content: closing any descriptor of an open database drops this process's locks on it.
    refuseDatabaseName(path, landing);
    if (!found) {
      if (existsSync(dirname(landing))) return landing;
      throw refusal(`The folder ${dirname(path)} does not exist.`, "Make it first, or give another path.");
    }

    const opening = openingOf(landing);
    if (opening.startsWith(DATABASE_OPENING)) throw databaseRefusal(path);
    const isOwnKind = opening === "" || kind.opening.test(opening);
    const isRead = (input: string | undefined) => {
      const read = input === undefined ? undefined : statOf(input);
      if (read?.isDirectory()) return !isOwnKind && landing.startsWith(join(realpathSync.native(input!), sep));
      return read?.dev === found.dev && read.ino === found.ino;
    };
    if (inputs.some(isRead)) throw refusal(`${path} is one of the input files, which Whither never writes over.`);
    if (!isOwnKind && !overwrite) {
      throw refusal(`${path} exists, and is not ${kind.name}.`, "Give another path, or --overwrite to replace it.");
    }
    // A rename would pass over the file's own permissions.
    accessSync(landing, constants.W_OK);
    return landing;
  });
}
