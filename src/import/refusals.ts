import { messageOf, WhitherError } from "../domain/errors.ts";
import type { Table } from "./table.ts";

const MB = 1024 ** 2;

export const LIMITS = {
  /** One file, packed or unpacked. */
  fileBytes: 50 * 1024 * MB,
  /** What must be held whole: a JSON document, a workbook, an archive inside another. */
  wholeBytes: 500 * MB,
  /** Unpacked over packed size, once past `smallBytes`. Real tables pack 5 to 30 times. */
  packRatio: 200,
  smallBytes: 16 * MB,
  lineChars: MB,
  columns: 2000,
  nesting: 64,
  archiveDepth: 3,
  files: 200_000,
};

export function formatBytes(bytes: number): string {
  return bytes >= 1024 * MB ? `${Math.round(bytes / 1024 / MB)} GB` : `${Math.round(bytes / MB)} MB`;
}

export function badFile(cause: string, remedy: string): WhitherError {
  return new WhitherError("invalid-file", cause, remedy);
}

export function pastLimit(cause: string, remedy = "Split it into smaller files."): WhitherError {
  return new WhitherError("limit-exceeded", cause, remedy);
}

/** For whatever a parsing library throws. Our own refusals and the system's pass through. */
export function unreadable(name: string, kind: string, error: unknown): Error {
  if (error instanceof WhitherError || (error instanceof Error && "syscall" in error)) return error;
  return badFile(`${name} is not readable ${kind} (${messageOf(error)}).`, "Export or download it again.");
}

/** A file that holds something other than visits. In a folder or an archive it is passed over, and reported. */
export class NotVisits extends WhitherError {
  readonly file: string;
  readonly reason: string;
  readonly remedy: string;
  /** Whether we know what it is instead. If so it is also passed over when it was named beside files of visits. */
  readonly recognised: boolean;

  constructor(file: string, reason: string, remedy: string, recognised = true) {
    super("invalid-file", `${file} ${reason}.`, remedy);
    this.file = file;
    this.reason = reason;
    this.remedy = remedy;
    this.recognised = recognised;
  }
}

/** A table of places. Beside visits to those places it fills in what they lack. */
export class PlacesOnly extends NotVisits {
  readonly table: Table;

  constructor(table: Table, reason: string, remedy: string) {
    super(table.name, reason, remedy);
    this.table = table;
  }
}

/** Why one row cannot be used. It is not an Error, as a stack trace for each bad row would be slow. */
export class BadRow {
  readonly cause: string;

  constructor(cause: string) {
    this.cause = cause;
  }
}

/** A row that turns out to be something else, and is left out without counting against its file. */
export class OtherRow extends BadRow {}

/** A cell as a message shows it. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
