import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  checkOutput,
  inPlainWords,
  landingOf,
  type OutputOptions,
  openingOf,
  refusal,
  refuseDatabaseName,
  writing,
} from "./target.ts";

/** Outputs hold people's movements, so only their owner may read them. */
const FILE_MODE = 0o600;
const FOLDER_MODE = 0o700;

/** Beside its target, since a rename cannot cross disks. */
const draftOf = (target: string) => `${target}.${randomBytes(4).toString("hex")}.partial`;

/**
 * Writes a file whole or not at all, and never onto a database or an input. It replaces an earlier output of its own
 * kind, and any other file only with `overwrite`.
 *
 * @example
 * await writeOutput("visits.csv", exportVisits(store), { kind: VISITS_EXPORT });
 */
export async function writeOutput(
  path: string,
  text: string | Iterable<string> | AsyncIterable<string>,
  options: OutputOptions,
): Promise<void> {
  const target = checkOutput(path, options);
  const draft = target && draftOf(target);
  try {
    if (!draft) return await writeFile(path, text);
    const file = await open(draft, "wx", FILE_MODE);
    try {
      await writeFile(file, text);
      await file.sync();
      await rename(draft, target);
    } finally {
      await file.close();
      await rm(draft, { force: true });
    }
  } catch (error) {
    throw inPlainWords(error, path);
  }
}

export interface GrowingOutput {
  append(text: string): void;
  close(): void;
}

/** Makes a folder for outputs, with those above it, where none is there yet. */
export function makeOutputFolder(path: string): string {
  return writing(path, () => {
    const landing = landingOf(path);
    refuseDatabaseName(path, landing);
    if (existsSync(landing) && !existsSync(`${landing}/`)) throw refusal(`${path} is a file.`, "Name a folder.");
    mkdirSync(landing, { recursive: true, mode: FOLDER_MODE });
    return landing;
  });
}

/** Replaces a file with `start` as `writeOutput` would, and keeps it open to grow, as a run log does. */
export function openGrowingOutput(path: string, start: string, options: OutputOptions): GrowingOutput {
  const target = checkOutput(path, options);
  const draft = target && draftOf(target);
  const descriptor = writing(path, () => (draft ? openSync(draft, "wx", FILE_MODE) : openSync(path, "w")));
  const output: GrowingOutput = {
    append: (text) => writing(path, () => writeFileSync(descriptor, text)),
    close: () => closeSync(descriptor),
  };
  try {
    output.append(start);
    if (draft) writing(path, () => renameSync(draft, target));
    return output;
  } catch (error) {
    output.close();
    if (draft) rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * Writes an output of several files. `fill` makes them in an empty draft folder, and they move into `path` once all are
 * there. A folder that holds anything needs `overwrite`, unless its file `marker` is of this kind. Only files of the
 * same names are ever replaced.
 */
export async function writeOutputFolder(
  path: string,
  fill: (draft: string) => Promise<void>,
  { marker, ...options }: OutputOptions & { marker: string },
): Promise<void> {
  const folder = makeOutputFolder(path);
  const draft = draftOf(join(folder, "files"));
  try {
    const present = await readdir(folder);
    for (const name of present) refuseDatabaseName(join(path, name), name);
    const isOwnKind = present.includes(marker) && options.kind.opening.test(openingOf(join(folder, marker)));
    if (present.length > 0 && !isOwnKind && !options.overwrite) {
      const remedy = "Name a new or empty one, or give --overwrite to write into it.";
      throw refusal(`The folder ${path} is not empty, and is not ${options.kind.name}.`, remedy);
    }
    await mkdir(draft, FOLDER_MODE);
    await fill(draft);
    const names = await readdir(draft);
    for (const name of names) checkOutput(join(path, name), { ...options, overwrite: true });
    for (const name of names) await rename(join(draft, name), join(folder, name));
  } catch (error) {
    throw inPlainWords(error, path);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
