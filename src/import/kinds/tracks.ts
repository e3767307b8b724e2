import { getOrCreate } from "../../collections/tally.ts";
import { distanceKm, isNoFix, type Point } from "../../domain/geo.ts";
import { HOUR_MS, MINUTE_MS } from "../../domain/time.ts";
import { momentOf, namedZone, zoneAt } from "../../domain/zones.ts";
import { remembering } from "../cells/remembering.ts";
import { readOffset } from "../cells/times.ts";
import { readCategory, typedNumber } from "../cells/values.ts";
import { readable } from "../checks.ts";
import { valuesIn } from "../columns.ts";
import { simplified } from "../header-names.ts";
import type { Settings } from "../options.ts";
import { cellAt, isPossible, pointReader } from "../place-cells.ts";
import type { Reading } from "../reading.ts";
import { BadRow, OtherRow } from "../refusals.ts";
import type { Tracks } from "../stays/tracks.ts";
import { checkNotFuture } from "../visit-reader.ts";

// A track is positions taken by the clock, wherever the person was. Its visits are the stays that can be found in it.

const SENSORS = /accuracy|^acc$|speed|velocity|bearing|heading|course|hdop|satellites|battery|trackedat/;
const median = (values: number[]) => values.sort((a, b) => a - b)[(values.length - 1) >> 1] ?? Number.NaN;

/** Whether a table is a track, by its first rows or by those of all the files with its header. */
export function isTrack({ table, columns, times, userOf }: Reading, sample: string[][], settings: Settings): boolean {
  const { place, name, until, duration, lat, point } = columns;
  if (lat === undefined && point === undefined) return false;
  if (settings.rows) return settings.rows === "fixes";
  const distinct = (at: number | undefined) => (at === undefined ? 0 : new Set(valuesIn(sample, at)).size);
  if (distinct(place) + distinct(until) + distinct(duration) > 0) return false;
  const sensed = table.header.some((title) => SENSORS.test(simplified(title)));
  // Several names may be those of places, or of people or tracks. Only fixes come minutes apart under one name.
  const isNamed = distinct(name) > 1 && !sensed;
  const pointOf = pointReader(table.header, columns);
  const byUser = new Map<string, (Point & { atMs: number })[]>();
  readable(sample, (row) => {
    const fix = pointOf(row);
    if (fix)
      getOrCreate(byUser, `${userOf(row)}\n${isNamed ? cellAt(row, name) : ""}`, () => []).push({
        ...fix,
        atMs: times.start(row).wallMs,
      });
  });
  const steps = [...byUser.values()].flatMap((fixes) =>
    fixes
      .sort((a, b) => a.atMs - b.atMs)
      .flatMap((fix, at) => (at > 0 ? { ms: fix.atMs - fixes[at - 1]!.atMs, km: distanceKm(fix, fixes[at - 1]!) } : []))
      .filter(({ ms }) => ms > 0),
  );
  const gapMs = median(steps.map(({ ms }) => ms));
  // Visits move from place to place, while a resting phone reports nearly the same position again and again.
  const rests = steps.length >= 5 && steps.filter(({ km }) => km > 0 && km < 0.1).length * 2 > steps.length;
  if (isNamed) return rests && gapMs <= 5 * MINUTE_MS && steps.length * 2 > sample.length;
  if (sensed) return !(gapMs > HOUR_MS) || rests;
  const onePerson = median(steps.map(({ ms, km }) => (km * HOUR_MS) / ms)) < 1000;
  return (steps.length >= 2 && gapMs <= 5 * MINUTE_MS && onePerson) || (rests && gapMs <= 3 * HOUR_MS);
}

/** Reads rows into `tracks`. It throws a BadRow for a row that it cannot use. */
export function fixReader({ table, columns, times, userOf, tz }: Reading, tracks: Tracks, nowMs: number) {
  const pointOf = pointReader(table.header, columns);
  const offsetOf = remembering(readOffset);
  // A column that is called no more than "name" names the track or the device.
  const labelAt = /^(name|title)$/.test(simplified(cellAt(table.header, columns.name))) ? undefined : columns.name;
  let zone = tz === undefined ? undefined : namedZone(tz);
  let zonedAt: Point | undefined;

  return (row: string[]): void => {
    const point = pointOf(row);
    if (!point || isNoFix(point)) throw new OtherRow("entries with no position");
    if (!isPossible(point)) throw new BadRow(`the position ${point.lat}, ${point.lon} is not on the globe`);
    const label = cellAt(row, labelAt ?? columns.address);
    if (label !== "") tracks.label(point, readCategory(label));
    if (label !== "" && cellAt(row, columns.time) === "")
      throw new OtherRow("waypoints, which name the stays beside them");
    const time = times.start(row);
    const own = columns.offset === undefined ? null : offsetOf(cellAt(row, columns.offset));
    if (time.offset === null && !own && tz === undefined && !(zonedAt && distanceKm(zonedAt, point) < 5)) {
      [zone, zonedAt] = [zoneAt(point), point];
    }
    const atMs = time.offset === "utc" ? time.wallMs : momentOf(time, own ?? zone!).atMs;
    const offsetMin = own?.(atMs) ?? (typeof time.offset === "number" ? time.offset : null);
    const accuracyM = columns.accuracy === undefined ? 0 : typedNumber(cellAt(row, columns.accuracy));
    checkNotFuture(atMs, nowMs);
    tracks.add(
      userOf(row),
      cellAt(row, columns.device),
      { lat: point.lat, lon: point.lon, atMs, offsetMin },
      accuracyM,
    );
  };
}
