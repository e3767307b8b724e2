import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { WhitherError } from "../../domain/errors.ts";
import { badFile, formatBytes, LIMITS, pastLimit, unreadable } from "../refusals.ts";

/** The bytes of one file, wherever it lies. They can be read more than once. */
export interface Source {
  name: string;
  /** Set where it lies on disk as it is, so that it can be read out of order. */
  path?: string;
  /** Whether the user named it. One that was only found in a folder or an archive may be anything. */
  named: boolean;
  /** Set for an xlsx file, which is a zip that must not be taken apart. */
  workbook?: boolean;
  bytes(): AsyncIterable<Buffer>;
}

const HEAD_BYTES = 4096;
/** Dot files, the side files of macOS and Office, and notes that may quote a table. */
const LITTER = /(^|\/)(\.[^./]|~\$|__MACOSX(\/|$)|readme|licen[sc]e)|_readme\.txt$|\.md$/i;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** A file's first bytes. A folder of tracks has thousands of files, so no stream is set up for one on disk. */
export async function headOf(source: Source): Promise<Buffer> {
  if (source.path) {
    const [file, bytes] = [openSync(source.path, "r"), Buffer.allocUnsafe(HEAD_BYTES)];
    try {
      return bytes.subarray(0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  }
  let head = Buffer.alloc(0);
  for await (const chunk of source.bytes()) {
    head = Buffer.concat([head, chunk]);
    if (head.length >= HEAD_BYTES) break;
  }
  return head.subarray(0, HEAD_BYTES);
}

export function tooLargeToHold(name: string): WhitherError {
  const cause = `${name} must be read whole, and is past the limit of ${formatBytes(LIMITS.wholeBytes)} for that.`;
  return pastLimit(cause, "Save it as CSV or JSON Lines, which are streamed, or split it.");
}

export async function wholeOf(source: Source): Promise<Buffer> {
  if (source.path && (await stat(source.path)).size > LIMITS.wholeBytes) throw tooLargeToHold(source.name);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source.bytes()) {
    size += chunk.length;
    if (size > LIMITS.wholeBytes) throw tooLargeToHold(source.name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function checkUnpacked(name: string, bytes: number, packedBytes: number): void {
  if (bytes > LIMITS.fileBytes) throw pastLimit(`${name} unpacks past the limit of ${formatBytes(LIMITS.fileBytes)}.`);
  if (bytes > Math.max(LIMITS.smallBytes, packedBytes * LIMITS.packRatio)) {
    const cause = `${name} unpacks to more than ${LIMITS.packRatio} times its size, which is the limit.`;
    throw pastLimit(cause, "If you trust it, unpack it yourself and import the result.");
  }
}

function gunzipped(source: Source): Source {
  const { name, named } = source;
  async function* bytes() {
    const gunzip = createGunzip({ chunkSize: 65_536 });
    let size = 0;
    try {
      // A failure anywhere in the pipeline surfaces in this loop.
      for await (const chunk of pipeline(Readable.from(source.bytes()), gunzip, () => {})) {
        size += chunk.length;
        checkUnpacked(name, size, gunzip.bytesWritten);
        yield chunk as Buffer;
      }
    } catch (error) {
      throw unreadable(name, "gzip", error);
    }
  }
  return { name, named, bytes };
}

/** Finds the files under some paths, looking through folders, gzip and zip by content. Nothing is unpacked to disk. */
export class Sources {
  readonly #archives: { close(): void }[] = [];
  readonly #folders = new Set<string>();
  #count = 0;

  async *under(path: string, named = true): AsyncIterable<Source> {
    const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
      if (named) throw new WhitherError("not-found", `There is no file or folder ${path}.`, "Check the path.");
    });
    if (found?.isDirectory()) {
      // A link can lead back to a folder that is already being read.
      if (this.#folders.size === this.#folders.add(await realpath(path)).size) return;
      const entries = (await readdir(path)).filter((entry) => !LITTER.test(entry)).sort(naturally);
      for (const entry of entries) yield* this.under(join(path, entry), false);
    } else if (found?.isFile()) {
      if (found.size > LIMITS.fileBytes) {
        throw pastLimit(`${path} is past the limit of ${formatBytes(LIMITS.fileBytes)} for one file.`);
      }
      yield* this.#unpacked({ name: path, path, named, bytes: () => createReadStream(path) }, 0);
    } else if (named) {
      throw badFile(`${path} is a pipe or a device, which cannot be read twice.`, "Save it to a file first.");
    }
  }

  async *#unpacked(source: Source, depth: number): AsyncIterable<Source> {
    this.#checkCount(source.name, ++this.#count);
    const magic = (await headOf(source)).toString("hex", 0, 4);
    const gzip = magic.startsWith("1f8b");
    if (!gzip && magic !== "504b0304" && magic !== "504b0506") return yield source;
    if (depth === LIMITS.archiveDepth) {
      throw pastLimit(`${source.name} is packed past the limit of ${depth} archives deep.`, "Unpack it first.");
    }
    for (const inner of gzip ? [gunzipped(source)] : await this.#entries(source)) {
      if (inner.workbook) yield inner;
      else yield* this.#unpacked(inner, depth + 1);
    }
  }

  async #entries(source: Source): Promise<Source[]> {
    const { default: yauzl } = await import("yauzl");
    const options = { lazyEntries: true, autoClose: false };
    try {
      const zip = await (source.path
        ? yauzl.openPromise(source.path, options)
        : yauzl.fromBufferPromise(await wholeOf(source), options));
      this.#archives.push(zip);
      this.#checkCount(source.name, zip.entryCount);
      const entries: Source[] = [];
      let size = 0;
      for await (const entry of zip.eachEntry()) {
        size += entry.uncompressedSize;
        checkUnpacked(source.name, size, zip.fileSize);
        if (entry.isEncrypted()) throw badFile(`${source.name} has a password.`, "Unpack it first.");
        const name = `${source.name}/${entry.fileName}`;
        async function* bytes() {
          try {
            yield* await zip.openReadStreamPromise(entry);
          } catch (error) {
            throw unreadable(name, "zip", error);
          }
        }
        if (!name.endsWith("/") && !LITTER.test(entry.fileName)) entries.push({ name, named: false, bytes });
      }
      const has = (part: string) => entries.some(({ name }) => name === `${source.name}/${part}`);
      if (!has("xl/workbook.xml")) return entries.sort((a, b) => naturally(a.name, b.name));
      if (size > LIMITS.wholeBytes) throw tooLargeToHold(source.name);
      // The workbook reader unzips with no limit, so each part must first prove to be as small as it says.
      for (const entry of entries) await wholeOf(entry);
      return [{ ...source, workbook: true }];
    } catch (error) {
      throw unreadable(source.name, "zip", error);
    }
  }

  #checkCount(name: string, count: number): void {
    if (count <= LIMITS.files) return;
    throw pastLimit(`${name} is past the limit of ${LIMITS.files} files in one import.`, "Name a smaller folder.");
  }

  close(): void {
    for (const archive of this.#archives) archive.close();
  }
}
