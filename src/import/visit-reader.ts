import { formatInstant, isFuture, localHour, MINUTE_MS, type TypedTime } from "../domain/time.ts";
import { MAX_NOTE_LENGTH, type PlaceDetails, type PlaceEntry, type Visit } from "../domain/visit.ts";
import { momentOf, namedZone, type Zone, zoneAt } from "../domain/zones.ts";
import { remembering } from "./cells/remembering.ts";
import { readOffset } from "./cells/times.ts";
import { readText } from "./cells/values.ts";
import type { Clusters } from "./clusters.ts";
import { presenceIn } from "./kinds/states.ts";
import type { LocalZones } from "./local-zones.ts";
import { cellAt, detailsReader } from "./place-cells.ts";
import type { Reading } from "./reading.ts";
import { BadRow, quoted } from "./refusals.ts";

/** What told each visit's local time, from the surest. */
export type ZoneSource = "offset" | "tz" | "coordinates" | "nearby" | "none";

/** What a reader noticed, for the report. */
export function nothingNoticed() {
  return {
    zones: { offset: 0, tz: 0, coordinates: 0, nearby: 0, none: 0 } satisfies Record<ZoneSource, number>,
    /** Times that had no offset and were taken as the local clock. */
    wallClocks: 0,
    atNight: 0,
    atMidnight: 0,
    clustered: 0,
    located: 0,
    categorised: 0,
    /** Ends that were unreadable, before their start or in the future. The visit is kept without one. */
    badEnds: 0,
  };
}
export type Noticed = ReturnType<typeof nothingNoticed>;

export interface Context {
  places: Map<string, PlaceEntry>;
  clusters: Clusters;
  /** Undefined if no table has coordinates, so that no visit need wait for them. */
  zones: LocalZones | undefined;
  nowMs: number;
}

/** A note is read only where `columns` names one, for an evaluation to put to its queries. */
export type ReadVisit = Visit & { note?: string | null };

/** A visit whose local time must wait until the same user's other visits have been read. */
export type Waiting = () => ReadVisit;

const UTC: Zone = () => 0;

export function checkNotFuture(atMs: number, nowMs: number): void {
  if (isFuture(atMs, nowMs)) throw new BadRow(`the time ${formatInstant(atMs).slice(0, 10)} is in the future`);
}

/** The one validation that every format's rows go through. `read` throws a BadRow for a row that it cannot use. */
export function visitReader(reading: Reading, { places, clusters, zones, nowMs }: Context) {
  const { columns, times, geo } = reading;
  const detailsOf = detailsReader(reading.table.header, columns);
  const offsetOf = remembering(readOffset);
  const given = reading.tz === undefined ? undefined : namedZone(reading.tz);
  const hasEnds = (columns.until ?? columns.duration) !== undefined;
  const noticed = nothingNoticed();
  let lastZone: Zone | undefined;

  function placeOf(row: string[], { lat, lon, name }: PlaceDetails): string {
    const id = reading.placeId(row);
    if (id !== null) return id;
    if (reading.kind === "changes" && (name !== null || presenceIn(row, columns) !== "there")) return name ?? "";
    if (reading.clusters && lat !== null && lon !== null) {
      noticed.clustered++;
      // An address is looked up from the coordinates, and differs from door to door of one place.
      return clusters.placeOf({ lat, lon }, columns.name === undefined ? null : name);
    }
    if (reading.clusters && name !== null) return name;
    throw new BadRow(
      columns.place === undefined ? "it has no coordinates or name to tell its place by" : "the place is missing",
    );
  }

  function endOf(row: string[], time: TypedTime, atMs: number, zone: Zone): number | null {
    try {
      const end = times.end(row, time);
      if (end === null) return null;
      const untilMs = typeof end === "number" ? atMs + end : momentOf(end, zone).atMs;
      if (untilMs >= atMs && !isFuture(untilMs, nowMs)) return untilMs;
    } catch (error) {
      if (!(error instanceof BadRow)) throw error;
    }
    noticed.badEnds++;
    return null;
  }

  function visitOf(
    row: string[],
    time: TypedTime,
    user: string,
    place: string,
    details: PlaceDetails,
    source: ZoneSource,
    zone: Zone,
  ): ReadVisit {
    const moment = momentOf(time, zone);
    if (source === "offset") moment.offsetMin = zone(moment.atMs);
    const { atMs, offsetMin } = moment;
    const { lat, lon, category, name } = details;
    noticed.zones[source]++;
    if (time.offset === null) noticed.wallClocks++;
    if (lat !== null) noticed.located++;
    if (category !== null) noticed.categorised++;
    const hour = localHour(moment);
    if (hour === 0) noticed.atMidnight++;
    else if (hour >= 1 && hour < 6) noticed.atNight++;
    const untilMs = hasEnds ? endOf(row, time, atMs, zone) : null;
    const trip = columns.trip === undefined ? null : readText(cellAt(row, columns.trip));
    const visit: ReadVisit = { user, place, atMs, offsetMin, untilMs, lat, lon, category, name, trip };
    if (columns.note !== undefined) visit.note = readText(cellAt(row, columns.note).slice(0, MAX_NOTE_LENGTH));
    return visit;
  }

  function read(row: string[]): ReadVisit | Waiting {
    const time = times.start(row);
    const { wallMs, offset } = time;
    const user = reading.userOf(row);
    const own = columns.offset === undefined ? null : offsetOf(cellAt(row, columns.offset));
    // Without an offset, the clock reading stands in for the instant: they differ by less than the day's grace.
    checkNotFuture(typeof offset === "number" ? wallMs - offset * MINUTE_MS : wallMs, nowMs);
    const said = detailsOf(row);
    const place = placeOf(row, said);
    const details = geo ? geo.get(place) : said;
    if (!details) throw new BadRow(`the place ${quoted(place)} is not in the .geo file`);
    if (own || typeof offset === "number")
      return visitOf(row, time, user, place, details, "offset", own ?? (() => offset as number));
    if (given) return visitOf(row, time, user, place, details, "tz", given);
    const { lat, lon } = details.lat === null ? (places.get(place) ?? details) : details;
    if (lat !== null && lon !== null) {
      lastZone = zoneAt({ lat, lon });
      zones?.add(user, wallMs, lastZone);
      return visitOf(row, time, user, place, details, "coordinates", lastZone);
    }
    if (!zones) return visitOf(row, time, user, place, details, "none", UTC);
    return () => {
      const zone = zones.nearest(user, wallMs) ?? lastZone;
      return visitOf(row, time, user, place, details, zone ? "nearby" : "none", zone ?? UTC);
    };
  }

  return { read, noticed };
}
