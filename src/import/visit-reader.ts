import { localHour, type TypedTime } from "../domain/time.ts";
import type { PlaceDetails, PlaceEntry, Visit } from "../domain/visit.ts";
import { momentOf, namedZone, type Zone, zoneAt } from "../domain/zones.ts";
import { detached, remembering } from "./cells/remembering.ts";
import { readOffset, readTimeCell } from "./cells/times.ts";
import { readText } from "./cells/values.ts";
import type { Clusters } from "./clusters.ts";
import type { Settings } from "./options.ts";
import { cellAt, detailsReader } from "./place-cells.ts";
import type { Plan } from "./plan.ts";
import { BadRow, quoted } from "./refusals.ts";

/** The user of a file that names none. */
export const DEFAULT_USER = "me";

/** What told each visit's local time, from the surest. */
export type ZoneSource = "offset" | "tz" | "coordinates" | "nearby" | "none";

/** What a reader noticed, for the report. */
export interface Noticed {
  zones: Record<ZoneSource, number>;
  /** Times that had no offset and were taken as the local clock. */
  wallClocks: number;
  atNight: number;
  atMidnight: number;
  clustered: number;
  located: number;
  categorised: number;
}

export interface Context {
  settings: Settings;
  places: Map<string, PlaceEntry>;
  clusters: Clusters;
}

const UTC: Zone = () => 0;

/** The one validation that every format's rows go through. `read` throws a BadRow for a row that it cannot use. */
export function visitReader(plan: Plan, { settings, places, clusters }: Context) {
  const { columns, dateOrder, clock, geo } = plan;
  const detailsOf = detailsReader(plan.table.header, columns);
  const offsetOf = remembering(readOffset);
  const given = settings.tz === undefined ? undefined : namedZone(settings.tz);
  const zones = { offset: 0, tz: 0, coordinates: 0, nearby: 0, none: 0 };
  const noticed: Noticed = {
    zones,
    wallClocks: 0,
    atNight: 0,
    atMidnight: 0,
    clustered: 0,
    located: 0,
    categorised: 0,
  };
  const userZones = new Map<string, Zone>();
  let lastZone = plan.firstZone;

  function placeOf(row: string[], { lat, lon, name }: PlaceDetails): string {
    const id = plan.placeId(row);
    if (id !== null) return id;
    if (plan.clusters && lat !== null && lon !== null) {
      noticed.clustered++;
      return clusters.placeOf({ lat, lon }, name);
    }
    if (plan.clusters && name !== null) return name;
    throw new BadRow(
      columns.place === undefined ? "it has no coordinates or name to tell its place by" : "the place is missing",
    );
  }

  function typedTime(row: string[]): TypedTime {
    const time = readTimeCell(plan.timeText(row), dateOrder);
    if (clock === "utc" && time.offset === null) time.offset = "utc";
    if (clock === "local" && time.offset === "utc") time.offset = null;
    return time;
  }

  function zoneOf(own: Zone | null, time: TypedTime, user: string, place: string, details: PlaceDetails): Zone {
    if (own || typeof time.offset === "number") return counted("offset", own ?? UTC);
    if (given) return counted("tz", given);
    const { lat, lon } = details.lat === null ? (places.get(place) ?? details) : details;
    if (lat === null || lon === null) {
      // A row with no coordinates is taken to be where that user last was.
      const zone = userZones.get(user) ?? lastZone;
      return zone ? counted("nearby", zone) : counted("none", UTC);
    }
    lastZone = zoneAt({ lat, lon });
    if (userZones.get(user) !== lastZone) userZones.set(detached(user), lastZone);
    return counted("coordinates", lastZone);
  }

  function counted(source: ZoneSource, zone: Zone): Zone {
    zones[source]++;
    return zone;
  }

  function read(row: string[]): Visit {
    const time = typedTime(row);
    const user = columns.user === undefined ? (settings.user ?? DEFAULT_USER) : plan.userId(row);
    if (user === null) throw new BadRow("the user is missing");
    const own = columns.offset === undefined ? null : offsetOf(cellAt(row, columns.offset));
    const said = detailsOf(row);
    const place = placeOf(row, said);
    const details = geo ? geo.get(place) : said;
    if (!details) throw new BadRow(`the place ${quoted(place)} is not in the .geo file`);
    const moment = momentOf(time, zoneOf(own, time, user, place, details));
    if (own) moment.offsetMin = own(moment.atMs);
    const { lat, lon, category, name } = details;
    if (time.offset === null) noticed.wallClocks++;
    if (lat !== null) noticed.located++;
    if (category !== null) noticed.categorised++;
    const hour = localHour(moment);
    if (hour === 0) noticed.atMidnight++;
    else if (hour >= 1 && hour < 6) noticed.atNight++;
    const trip = columns.trip === undefined ? null : readText(cellAt(row, columns.trip));
    return { user, place, atMs: moment.atMs, offsetMin: moment.offsetMin, lat, lon, category, name, trip };
  }

  return { read, noticed };
}
