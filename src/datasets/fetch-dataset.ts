import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, WhitherError } from "../domain/errors.ts";
import type { Progress } from "../domain/fitted.ts";
import { formatCount } from "../domain/wording.ts";
import { Sources } from "../import/files/sources.ts";
import { inPlainWords } from "../output/target.ts";
import { makeOutputFolder } from "../output/write.ts";
import type { PublicDataset, PublicFile } from "./catalogue.ts";

export interface Fetched {
  path: string;
  rows: number;
}

const NEWLINE = 0x0a;
const ELSEWHERE = "Try again, or give another address for the same file with --url.";

async function download({ url, maxBytes }: PublicDataset, path: string, progress?: Progress): Promise<void> {
  try {
    const { ok, status, headers, body } = await fetch(url);
    if (!ok || !body) throw new Error(`the server answered ${status}`);
    const total = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
    async function* counted(chunks: AsyncIterable<Uint8Array>) {
      let bytes = 0;
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (Math.max(bytes, total) > maxBytes) throw new Error(`it is larger than ${maxBytes / 1e6} MB`);
        if (total > 0) progress?.("downloading (kB)", Math.ceil(bytes / 1000), Math.ceil(total / 1000));
        yield chunk;
      }
    }
    await pipeline(counted(body), createWriteStream(path));
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    throw new WhitherError("unavailable", `${url} could not be fetched: ${cause}.`, ELSEWHERE, { cause: error });
  }
}

async function checkedRows(path: string, { name, rows: known }: PublicFile, remedy: string): Promise<number> {
  let [rows, last] = [0, NEWLINE];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) rows++;
    last = chunk.at(-1)!;
  }
  if (last !== NEWLINE) rows++;
  if (rows === known) return rows;
  const cause = `${name} has ${formatCount(rows)} rows, where the published file has ${formatCount(known)}.`;
  throw new WhitherError("invalid-file", cause, remedy);
}

/** Names inside an archive are only matched, never used as paths. */
async function unpack(archive: string, wanted: PublicFile[], folder: string): Promise<void> {
  const sources = new Sources();
  try {
    for await (const source of sources.under(archive)) {
      const isWhole = source.name === archive && wanted.length === 1;
      const file = wanted.find(({ name }) => isWhole || name === basename(source.name));
      if (file) await pipeline(source.bytes(), createWriteStream(join(folder, file.name)));
    }
  } finally {
    sources.close();
  }
  const missing = wanted.find(({ name }) => !existsSync(join(folder, name)));
  if (missing) throw new WhitherError("invalid-file", `The download holds no ${missing.name}.`, ELSEWHERE);
}

/**
 * Downloads a public dataset into a folder and checks its row counts. A file appears there only once it has passed,
 * and one that is already there is checked and left alone.
 *
 * @example
 * await fetchDataset(PUBLIC_DATASETS.foursquare, "data");
 */
export async function fetchDataset(dataset: PublicDataset, folder: string, progress?: Progress): Promise<Fetched[]> {
  const fetched: Fetched[] = [];
  const wanted: PublicFile[] = [];
  for (const file of dataset.files) {
    const path = join(folder, file.name);
    if (existsSync(path))
      fetched.push({ path, rows: await checkedRows(path, file, `Move ${path} away, and try again.`) });
    else wanted.push(file);
  }
  if (wanted.length === 0) return fetched;

  makeOutputFolder(folder);
  const staging = await mkdtemp(join(folder, ".fetching-"));
  try {
    await download(dataset, join(staging, "download"), progress);
    await unpack(join(staging, "download"), wanted, staging);
    for (const file of wanted) {
      fetched.push({
        path: join(folder, file.name),
        rows: await checkedRows(join(staging, file.name), file, ELSEWHERE),
      });
    }
    for (const { name } of wanted) await rename(join(staging, name), join(folder, name));
    return fetched;
  } catch (error) {
    throw inPlainWords(error, folder);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
