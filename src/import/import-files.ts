import { join } from "node:path";
import { parseInput } from "../domain/errors.ts";
import { formatInstant } from "../domain/time.ts";
import { csvLines } from "../export/csv.ts";
import { writePrivateFile } from "../export/private-file.ts";
import { REJECTS_FILE, type Store } from "../store/store.ts";
import { CLUSTER_ID_LIKE, Clusters } from "./clusters.ts";
import { DistinctIds } from "./distinct-ids.ts";
import type { Rejection } from "./each-row.ts";
import { type ImportOptions, importOptionsSchema, type Settings } from "./options.ts";
import { visitsOf } from "./read-visits.ts";
import { badFile } from "./refusals.ts";
import { type FileReport, type ImportReport, lookalikeNotes } from "./report.ts";
import { type Survey, survey } from "./survey.ts";

export type { ImportOptions } from "./options.ts";
export type { FileReport, ImportReport } from "./report.ts";

const SHOWN_REJECTIONS = 20;
const TRIAL_VISITS = 5000;

async function importSurveyed(store: Store, surveyed: Survey, settings: Settings): Promise<ImportReport> {
  const { plans, placesTally } = surveyed;
  const clusters = new Clusters(plans.some((plan) => plan.clusters) ? await store.placeIds(CLUSTER_ID_LIKE) : []);
  const files: FileReport[] = [];
  let rejections: Rejection[] = placesTally.rejections;
  const [users, places] = [new DistinctIds(), new DistinctIds()];
  let [fromMs, toMs] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  const rejectsFile = settings.rejects ?? (store.folder && join(store.folder, REJECTS_FILE));

  async function* counted() {
    const batches = visitsOf(surveyed, settings, clusters, (file, rejected) => {
      files.push(file);
      rejections = rejections.concat(rejected);
    });
    for await (const batch of batches) {
      for (const { user, place, atMs } of batch) {
        users.add(user);
        places.add(place);
        if (atMs < fromMs) fromMs = atMs;
        if (atMs > toMs) toMs = atMs;
      }
      yield batch;
    }
    if (users.ids.length === 0) throw badFile(`${files[0]?.file} has no usable rows.`, "Export it again.");
    // Before the commit, so that a failure here leaves nothing half done.
    if (rejectsFile && rejections.length > 0) {
      const rows = rejections.map(({ file, line, cause, row }) => [file, line, cause, row]);
      await writePrivateFile(rejectsFile, csvLines([["file", "line", "cause", "row"], ...rows]));
    }
  }

  const { imported, duplicates } = await store.addVisits(counted(), surveyed.places);
  const rejected = files.reduce((sum, file) => sum + file.rejected, 0);
  const listed = new Set(surveyed.places.map(({ place }) => place));
  const matched = places.ids.filter((place) => listed.has(place)).length;
  return {
    rows: imported + duplicates + rejected,
    imported,
    duplicates,
    rejected,
    users: users.ids.length,
    places: places.ids.length,
    from: formatInstant(fromMs),
    to: formatInstant(toMs),
    files,
    notes: [...lookalikeNotes("user", users.ids), ...lookalikeNotes("place", places.ids)],
    passedOver: surveyed.passedOver.map(({ file, reason }) => ({ file, reason })),
    placeTable: settings.places ? { rows: surveyed.places.length, rejected: placesTally.rejected, matched } : null,
    rejections: rejections.slice(0, SHOWN_REJECTIONS).map(({ file, line, cause }) => ({ file, line, cause })),
    rejectsFile: (rejections.length > 0 && rejectsFile) || null,
  };
}

/**
 * Imports files, folders and archives of visits: all of them in one transaction, or none. Given a function for the
 * store, it first tries the start of the files, so that a plain mistake does not even leave an empty workspace.
 *
 * @example
 * const report = await importFiles(store, ["Timeline.json"], { user: "ana" });
 * console.log(report.imported, report.files[0].notes);
 */
export async function importFiles(
  store: Store | (() => Promise<Store>),
  paths: string[],
  options: ImportOptions = {},
): Promise<ImportReport> {
  const settings = parseInput(importOptionsSchema, options, "An import option");
  const surveyed = await survey(paths, settings);
  try {
    if (typeof store !== "function") return await importSurveyed(store, surveyed, settings);
    let tried = 0;
    for await (const batch of visitsOf(surveyed, settings, new Clusters())) {
      tried += batch.length;
      if (tried > TRIAL_VISITS) break;
    }
    return await importSurveyed(await store(), surveyed, settings);
  } finally {
    surveyed.close();
  }
}
