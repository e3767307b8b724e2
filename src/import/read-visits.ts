import { parseInput } from "../domain/errors.ts";
import type { Visit } from "../domain/visit.ts";
import { Clusters } from "./clusters.ts";
import { eachRow, emptyTally, type Rejection } from "./each-row.ts";
import { Changes, presenceIn } from "./kinds/states.ts";
import { fixReader } from "./kinds/tracks.ts";
import { LocalZones } from "./local-zones.ts";
import { type ImportOptions, importOptionsSchema, type Settings } from "./options.ts";
import { type FileReport, fileReport } from "./report.ts";
import type { Stay } from "./stays/stay.ts";
import { type TrackReport, Tracks } from "./stays/tracks.ts";
import { type Survey, survey } from "./survey.ts";
import { type Context, nothingNoticed, type ReadVisit, visitReader, type Waiting } from "./visit-reader.ts";

export { readPlaces } from "./read-places.ts";

export type OnFile = (report: FileReport, rejections: Rejection[]) => void;

function contextOf({ readings, places }: Survey, clusters: Clusters, nowMs: number): Context {
  const located =
    places.length > 0 || readings.some(({ columns, geo }) => geo || (columns.lat ?? columns.point) !== undefined);
  const zones = located ? new LocalZones() : undefined;
  return { clusters, nowMs, zones, places: new Map(places.map((entry) => [entry.place, entry])) };
}

/** The stays in every surveyed track and log of changes. None is known until all of those have been read. */
export async function staysOf(
  surveyed: Survey,
  settings: Settings,
  nowMs: number,
  onFile: OnFile,
): Promise<{ stays: Stay[]; tracks: TrackReport | null }> {
  const [tracks, changes] = [new Tracks(settings), new Changes()];
  const context = { ...contextOf(surveyed, new Clusters(), nowMs), zones: undefined };
  for (const reading of surveyed.readings.filter(({ kind }) => kind !== "visits")) {
    const { table, columns, kind } = reading;
    const tally = emptyTally();
    const visits = kind === "changes" ? visitReader(reading, context) : undefined;
    const read = visits
      ? (row: string[]) => changes.add(visits.read(row) as Visit, presenceIn(row, columns), columns.state !== undefined)
      : fixReader(reading, tracks, nowMs);
    for await (const _ of eachRow(table, columns, read, tally, settings.maxRejectedPercent));
    onFile(fileReport(reading, tally, visits?.noticed ?? nothingNoticed(), settings), tally.rejections);
  }
  const stays = [...tracks.stays(), ...changes.stays()];
  return { stays, tracks: surveyed.readings.some(({ kind }) => kind === "fixes") ? tracks.report : null };
}

/** Gives a place to each stay that has none. */
export function clustered(stays: Stay[], clusters: Clusters): Visit[] {
  return stays.map(({ openStart, openEnd, short, ...stay }) => ({
    ...stay,
    place: stay.place || clusters.placeOf({ lat: stay.lat!, lon: stay.lon! }, null),
  }));
}

/** More visits than this do not wait for a zone, and take the nearest that is known by then. */
const MOST_WAITING = 20_000;

/** The visits of every surveyed table of visits. `onFile` hears of each table once all have been read. */
export async function* visitsOf(
  surveyed: Survey,
  settings: Settings,
  clusters: Clusters,
  nowMs: number,
  onFile: OnFile = () => {},
): AsyncIterable<ReadVisit[]> {
  const context = contextOf(surveyed, clusters, nowMs);
  const waiting: Waiting[] = [];
  const settled = () => waiting.splice(0).map((visit) => visit());
  const reports: (() => void)[] = [];
  for (const reading of surveyed.readings.filter(({ kind }) => kind === "visits")) {
    const tally = emptyTally();
    const { read, noticed } = visitReader(reading, context);
    for await (const batch of eachRow(reading.table, reading.columns, read, tally, settings.maxRejectedPercent)) {
      const ready: ReadVisit[] = [];
      for (const visit of batch) {
        if (typeof visit === "function") waiting.push(visit);
        else ready.push(visit);
      }
      if (ready.length > 0) yield ready;
      if (waiting.length > MOST_WAITING) yield settled();
    }
    reports.push(() => onFile(fileReport(reading, tally, noticed, settings), tally.rejections));
  }
  if (waiting.length > 0) yield settled();
  for (const report of reports) report();
}

/**
 * Validated visits, duplicates included, with no workspace. They come in file order, but for stays that were found in
 * tracks and visits that take their zone from others. Bad rows are left out as `import` leaves them out, and `onFile`
 * is told of them. A file with too many throws.
 *
 * @example
 * for await (const batch of readVisits(["checkins.csv"], { tz: "Asia/Tokyo" })) console.log(batch.length);
 */
export async function* readVisits(
  paths: string[],
  options: ImportOptions = {},
  onFile: OnFile = () => {},
): AsyncIterable<ReadVisit[]> {
  const settings = parseInput(importOptionsSchema, options, "An import option");
  const surveyed = await survey(paths, settings);
  // Nothing is stored, so a made-up history may lie in the future.
  const [clusters, nowMs] = [new Clusters(), Number.POSITIVE_INFINITY];
  try {
    const { stays } = await staysOf(surveyed, settings, nowMs, onFile);
    yield* visitsOf(surveyed, settings, clusters, nowMs, onFile);
    if (stays.length > 0)
      yield clustered(
        stays.filter(({ short }) => !short),
        clusters,
      );
  } finally {
    surveyed.close();
  }
}
