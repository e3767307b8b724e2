import { parseInput } from "../domain/errors.ts";
import type { Visit } from "../domain/visit.ts";
import { Clusters } from "./clusters.ts";
import { eachRow, emptyTally, type Rejection } from "./each-row.ts";
import { type ImportOptions, importOptionsSchema, type Settings } from "./options.ts";
import { type FileReport, fileReport } from "./report.ts";
import { type Survey, survey } from "./survey.ts";
import { visitReader } from "./visit-reader.ts";

export { readPlaces } from "./read-places.ts";

/** The visits of every surveyed table. `onFile` hears of each table once it has been read and not refused. */
export async function* visitsOf(
  { plans, places }: Survey,
  settings: Settings,
  clusters: Clusters,
  onFile: (report: FileReport, rejections: Rejection[]) => void = () => {},
): AsyncIterable<Visit[]> {
  const context = { settings, clusters, places: new Map(places.map((entry) => [entry.place, entry])) };
  for (const plan of plans) {
    const tally = emptyTally();
    const { read, noticed } = visitReader(plan, context);
    yield* eachRow(plan.table, plan.columns, read, tally, settings.maxRejectedPercent);
    onFile(fileReport(plan, tally, noticed, settings), tally.rejections);
  }
}

/**
 * Validated visits in file order, duplicates included, with no workspace. Bad rows are left out as `import` leaves
 * them out, and `onFile` is told of them. A file with too many throws.
 *
 * @example
 * for await (const batch of readVisits(["checkins.csv"], { tz: "Asia/Tokyo" })) console.log(batch.length);
 */
export async function* readVisits(
  paths: string[],
  options: ImportOptions = {},
  onFile?: (report: FileReport, rejections: Rejection[]) => void,
): AsyncIterable<Visit[]> {
  const settings = parseInput(importOptionsSchema, options, "An import option");
  const surveyed = await survey(paths, settings);
  try {
    yield* visitsOf(surveyed, settings, new Clusters(), onFile);
  } finally {
    surveyed.close();
  }
}
