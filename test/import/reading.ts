import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { importFiles } from "../../src/import/import-files.ts";
import { openStore } from "../../src/store/open.ts";
import { allVisits } from "../store/samples.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Writes files into a new folder. What is not text or bytes is written as JSON. */
export function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 1));
  }
  return folder;
}

/** Its name says nothing, as formats are told by content. */
export const fileOf = (content) => join(folderOf({ data: content }), "data");

export async function importPaths(paths, options = {}) {
  const store = await openStore(":memory:");
  try {
    return { report: await importFiles(store, paths, options), visits: await allVisits(store) };
  } finally {
    await store.close();
  }
}

export const imported = (content, options = {}) => importPaths([fileOf(content)], options);

/** "user place local-clock offset", which is what most tests are about. */
export function brief({ user, place, atMs, offsetMin }) {
  return `${user} ${place} ${new Date(atMs + offsetMin * 60_000).toJSON().slice(0, 16)} ${offsetMin}`;
}

export const briefs = async (content, options = {}) => (await imported(content, options)).visits.map(brief);

/** "place start end" on the local clock, as in "Gym 04-03T18:00 04-03T19:00". */
export function span({ place, atMs, untilMs, offsetMin }) {
  const clock = (ms) => new Date(ms + offsetMin * 60_000).toJSON().slice(5, 16);
  return `${place} ${clock(atMs)} ${untilMs == null ? "-" : clock(untilMs)}`;
}

export const spans = async (content, options = {}) => (await imported(content, options)).visits.map(span);
