import type { Point } from "../domain/geo.ts";
import type { PlaceDetails, PlaceEntry } from "../domain/visit.ts";
import { type Zone, zoneAt } from "../domain/zones.ts";
import { joinedTime, readTimeCell } from "./cells/times.ts";
import { isMissing } from "./cells/values.ts";
import { checkCoordinates, checkNotTrack, checkOneUser, readable } from "./checks.ts";
import { type Columns, findColumns, listHeader } from "./columns.ts";
import { settleDateOrder } from "./date-order.ts";
import { hasRole, type Role, simplified } from "./header-names.ts";
import type { DateOrder, Settings } from "./options.ts";
import { cellAt, detailsReader, idColumn } from "./place-cells.ts";
import { badFile, LIMITS, NotVisits, pastLimit } from "./refusals.ts";
import { sampleOf, type Table } from "./table.ts";

/** Everything that is decided about a table before its rows are read. */
export interface Plan {
  table: Table;
  format: string;
  columns: Columns;
  timeText(row: string[]): string;
  dateOrder: DateOrder | undefined;
  /** As the option of that name, where the user, the header or the format says. */
  clock: Settings["clock"];
  userId(row: string[]): string | null;
  placeId(row: string[]): string | null;
  /** Whether a row with no place id is clustered, and not rejected. */
  clusters: boolean;
  /** The zone at the first coordinates, for rows above them that have none. */
  firstZone: Zone | undefined;
  /** LibCity's places, which its visits only refer to. */
  geo?: Map<string, PlaceEntry>;
}

/** Data sets that are known by headers that they always have. */
const DATA_SETS = {
  LibCity: "dynaid entityid",
  trackintel: "userid startedat finishedat",
  GETNext: "poiid poicatname utctime",
  "Massive-STEPS": "trailid venueid venuecategory",
  "Foursquare TSMC2014": "venuecategoryid timezoneoffset utctimestamp",
  Gowalla: "poiid poicategoryid utctime",
};

export function dataSetOf({ header }: Table): string | undefined {
  const names = header.map(simplified);
  return Object.entries(DATA_SETS).find(([, needs]) => needs.split(" ").every((name) => names.includes(name)))?.[0];
}

/** Throws if nothing in the header could be a time. It comes first, as the other columns of such a table do not matter. */
function checkHasTime({ name, header }: Table, given: Settings["columns"]): void {
  const has = (...roles: Role[]) => hasRole(header, ...roles);
  if (header.length === 0) throw new NotVisits(name, "is empty", "Export it again.");
  if (given.time || (given.time !== "" && has("time", "date"))) return;
  const columns = `Its columns are ${listHeader(header)}`;
  const ownId = header.some((title) => simplified(title) === "id");
  if (has("lat", "point", "name") && (has("user") ? ownId && !has("place") : ownId || has("place"))) {
    const remedy = "Give it as --places beside a file of visits. If it has times, name them with --column time=HEADER.";
    throw new NotVisits(name, `is a table of places with no visits: it has no time column. ${columns}`, remedy);
  }
  throw new NotVisits(
    name,
    `has no time column. ${columns}`,
    "Name it with --column time=HEADER, or by its position.",
    false,
  );
}

function clockOf(timeHeader: string, header: string[]): Settings["clock"] {
  // Swarm's times are UTC, also when its check-ins have been turned into a table.
  if (/utc|gmt/i.test(timeHeader) && !/(utc|gmt) ?[+-]\d/i.test(timeHeader)) return "utc";
  if (timeHeader === "createdAt" && header.includes("timeZoneOffset")) return "utc";
  return /local/i.test(timeHeader) ? "local" : undefined;
}

/** Decides how to read a table of visits, or throws with the reason why it cannot be. */
export async function planOf(table: Table, settings: Settings, hasPlaces: boolean): Promise<Plan> {
  const { name, header } = table;
  if (header.length > LIMITS.columns) {
    throw pastLimit(`${name} is past the limit of ${LIMITS.columns} columns.`, "Give one row for each visit.");
  }
  const dataSet = dataSetOf(table);
  const given = table.personal ? {} : settings.columns;
  checkHasTime(table, given);
  const sample = await sampleOf(table);
  if (sample.length === 0) throw new NotVisits(name, "has a header and no rows", "Export it again.");
  const columns = findColumns(table, sample, given);
  const located = columns.point !== undefined || columns.lat !== undefined;
  if (columns.place === undefined && !located && (columns.name === undefined || (hasPlaces && !given.name))) {
    const reason = `has no place column and no coordinates. Its columns are ${listHeader(header)}`;
    throw new NotVisits(name, reason, "Name one with --column place=HEADER.", false);
  }
  const { time, date } = columns;
  if (time === undefined) throw badFile(`${name} has no time column.`, "Name it with --column time=HEADER.");
  const timeText = (row: string[]) =>
    date === undefined ? cellAt(row, time) : joinedTime(cellAt(row, date), cellAt(row, time));
  const dateOrder = settings.dateOrder ?? (await settleDateOrder(table, sample, timeText));
  checkCoordinates(table, sample, columns, given);
  if (!given.lat) checkNotTrack(table, sample, columns, (row) => readTimeCell(timeText(row), dateOrder).wallMs);
  if (columns.user === undefined && !settings.user && given.user !== "") checkOneUser(table, sample, columns);
  const firstPoint = readable(sample, detailsReader(header, columns)).find(
    (one): one is PlaceDetails & Point => one.lat !== null,
  );
  const noIds = sample.every((row) => isMissing(cellAt(row, columns.place)));
  return {
    table,
    format: dataSet ? `${dataSet} ${table.format}` : table.format,
    columns,
    timeText,
    dateOrder,
    clock: settings.clock ?? clockOf(header[time]!.trim(), header),
    firstZone: firstPoint && zoneAt(firstPoint),
    userId: idColumn("user", columns, sample),
    placeId: idColumn("place", columns, sample),
    clusters:
      columns.place === undefined ||
      (noIds && sample.length > 1) ||
      Boolean(table.personal) ||
      dataSet === "trackintel",
  };
}
