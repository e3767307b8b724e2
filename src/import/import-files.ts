import { parseInput, WhitherError } from "../domain/errors.ts";
import { formatInstant } from "../domain/time.ts";
import type { Visit } from "../domain/visit.ts";
import { counted } from "../domain/wording.ts";
import type { Store } from "../store/store.ts";
import { CLUSTER_ID_LIKE, Clusters } from "./clusters.ts";
import type { Rejection } from "./each-row.ts";
import { type ImportOptions, importOptionsSchema } from "./options.ts";
import { clustered, type OnFile, staysOf, visitsOf } from "./read-visits.ts";
import { badFile } from "./refusals.ts";
import { rejectsWriter } from "./rejects-file.ts";
import { type FileReport, type ImportReport, lookalikeNotes } from "./report.ts";
import { guessedPlaces } from "./stays/guess-names.ts";
import { joinedToStored } from "./stays/stay.ts";
import type { TrackReport } from "./stays/tracks.ts";
import { survey } from "./survey.ts";

export type { ImportOptions } from "./options.ts";
export type { FileReport, ImportReport } from "./report.ts";

const SHOWN_REJECTIONS = 20;
const TRIAL_VISITS = 5000;

function nothingUsable(files: FileReport[], tracks: TrackReport | null): Error {
  if (!tracks?.fixes)
    return badFile(
      `${files[0]?.file} has no usable rows. ${files[0]?.notes.filter((note) => note.startsWith("Left out")).join(" ")}`.trim(),
      "Export it again.",
    );
  const { fixes, inaccurate, stayMinutes, stayRadius } = tracks;
  const poor = inaccurate > 0 ? `, of which ${inaccurate} are less accurate than that` : "";
  return badFile(
    `No stay of ${stayMinutes} minutes within ${stayRadius} m was found in the track of ${files[0]?.file} (fixes: ${fixes}${poor}).`,
    "Lower --stay-minutes or raise --stay-radius, or give --rows visits if each row is a visit.",
  );
}

/**
 * Imports files, folders and archives of visits: all of them in one transaction, or none. Given a function for the
 * store, it first tries the start of the files, so that a plain mistake does not even leave an empty workspace. The
 * function is told whether the files hold enough to make a workspace for.
 *
 * @example
 * const report = await importFiles(store, ["Timeline.json"], { user: "ana" });
 * console.log(report.imported, report.files[0].notes);
 */
export async function importFiles(
  target: Store | ((create: boolean) => Promise<Store>),
  paths: string[],
  options: ImportOptions = {},
  nowMs = Date.now(),
): Promise<ImportReport> {
  const settings = parseInput(importOptionsSchema, options, "An import option");
  if (settings.replace && settings.keepBoth) {
    throw new WhitherError("invalid-input", "--replace and --keep-both contradict each other.", "Give one of them.");
  }
  if (settings.columns.note) {
    throw new WhitherError("invalid-input", "A stored visit keeps no note.", "--column note= is for whither eval.");
  }
  const writeRejects = rejectsWriter(paths, settings);
  const surveyed = await survey(paths, settings);
  const files: FileReport[] = [];
  let rejections: Rejection[] = surveyed.placesTally.rejections;
  const onFile: OnFile = (file, rejected) => {
    files.push(file);
    if (rejected.length > 0) rejections = rejections.concat(rejected);
  };
  try {
    const { stays, tracks } = await staysOf(surveyed, settings, nowMs, onFile);
    let tried = stays.filter(({ short }) => !short).length;
    for await (const batch of typeof target === "function" ? visitsOf(surveyed, settings, new Clusters(), nowMs) : []) {
      tried += batch.length;
      if (tried > TRIAL_VISITS) break;
    }
    // A scrap of track may still be the end of a stored stay, but it is no reason for a new workspace.
    const opened = typeof target === "function" ? target(tried > 0 || !tracks) : Promise.resolve(target);
    const store = await opened.catch((error) => {
      throw tried === 0 && tracks ? nothingUsable(files, tracks) : error;
    });
    const clusters = new Clusters(
      surveyed.readings.some((one) => one.clusters) ? await store.placeIds(CLUSTER_ID_LIKE) : [],
    );
    const found = clustered(await joinedToStored(stays, store, (tracks?.stayRadius ?? 0) / 1000), clusters);
    const guessed = tracks ? await guessedPlaces(found, store) : [];
    let [fromMs, toMs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    let rejectsFile: string | null = null;

    function noted(batch: Visit[]): Visit[] {
      for (const { atMs } of batch) {
        if (atMs < fromMs) fromMs = atMs;
        if (atMs > toMs) toMs = atMs;
      }
      return batch;
    }
    async function* batches() {
      for await (const batch of visitsOf(surveyed, settings, clusters, nowMs, onFile)) yield noted(batch);
      if (found.length > 0) yield noted(found);
      if (fromMs > toMs) throw nothingUsable(files, tracks);
      // Before the commit, so that a failure here leaves nothing half done.
      rejectsFile = await writeRejects(rejections, store.folder);
    }

    const { differing, ids, ...written } = await store.importVisits(batches(), {
      files: paths,
      zone: settings.tz ?? surveyed.readings.find(({ tz }) => tz)?.tz,
      places: [...guessed, ...surveyed.places],
      retold: settings.replace ? "replace" : settings.keepBoth ? "keep-both" : "stop",
      madeMs: nowMs,
    });
    const rejected = files.reduce((sum, file) => sum + file.rejected, 0);
    const listed = new Set(surveyed.places.map(({ place }) => place));
    const matched = ids.places.filter((place) => listed.has(place)).length;
    return {
      ...written,
      rows: written.imported + written.duplicates + written.extended + rejected,
      rejected,
      users: ids.users.length,
      places: ids.places.length,
      from: formatInstant(fromMs),
      to: formatInstant(toMs),
      files,
      tracks,
      notes: [
        ...lookalikeNotes("user", ids.users),
        ...lookalikeNotes("place", ids.places),
        ...guessed
          .slice(0, 4)
          .map(({ place, name }) => `By its hours, ${place} is ${name}. "whither places set" renames it.`),
        ...(differing > 0
          ? [`The stored local time was kept for ${counted(differing, "duplicate")} (--replace takes the file's).`]
          : []),
      ],
      passedOver: surveyed.passedOver.map(({ file, reason }) => ({ file, reason })),
      placeTable:
        listed.size > 0 ? { rows: surveyed.places.length, rejected: surveyed.placesTally.rejected, matched } : null,
      rejections: rejections.slice(0, SHOWN_REJECTIONS).map(({ file, line, cause }) => ({ file, line, cause })),
      rejectsFile,
    };
  } finally {
    surveyed.close();
  }
}
