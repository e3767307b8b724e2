import { MINUTE_MS } from "../domain/time.ts";
import { looksLikeTime } from "./cells/times.ts";
import { checkCoordinates, checkOneUser } from "./checks.ts";
import { columnNamed, findColumns, type Given, listHeader, mostlyIn, valuesIn } from "./columns.ts";
import { hasRole, type Role, simplified } from "./header-names.ts";
import { withoutNested, withoutOtherRows } from "./kinds/other-rows.ts";
import { changeColumns } from "./kinds/states.ts";
import { isTrack } from "./kinds/tracks.ts";
import { hasTimedEnd, tripsIn, withEndsApart } from "./kinds/trips.ts";
import type { KnownFormat } from "./known-formats.ts";
import type { Settings } from "./options.ts";
import { idColumn } from "./place-cells.ts";
import type { Reading } from "./reading.ts";
import { BadRow, badFile, LIMITS, NotVisits, PlacesOnly, pastLimit, quoted } from "./refusals.ts";
import { type Times, timesOf } from "./row-times.ts";
import { sampleOf, type Table } from "./table.ts";

/** The user of a file that names none. */
export const DEFAULT_USER = "me";

/** What the format says of its columns, unless the user says otherwise. */
function givenFor({ header, known: own }: Table, known: KnownFormat | undefined, { columns }: Settings): Given {
  const present = (wanted: string) =>
    wanted === "" || wanted.split("+").every((one) => columnNamed(header, one) !== undefined);
  const declared = Object.entries(known?.columns ?? {}).filter(([, wanted]) => present(wanted));
  // The columns of an app's export are made by its reader, so --column cannot be about them.
  return { ...Object.fromEntries(declared), ...(own?.personal ? {} : columns) };
}

/** Throws if nothing in the header could be a time. It comes first, as the other columns of such a table do not matter. */
function checkHasTime(table: Table, sample: string[][], given: Given, known: KnownFormat | undefined): void {
  const { name, header } = table;
  const has = (...roles: Role[]) => hasRole(header, ...roles);
  if (given.time) return;
  if (given.time !== "" && known?.rows !== "places" && (has("time", "date") || hasTimedEnd(header, sample))) return;
  if (sample.length === 0)
    throw new NotVisits(name, "is text with no table in it", "Give one row for each visit.", false);
  const timed = header.find((_, at) => mostlyIn(sample, at, looksLikeTime))?.trim();
  const flag = `--column time=${timed === undefined ? "HEADER" : /^[\w.]+$/.test(timed) ? timed : quoted(timed)}`;
  const columns = `Its columns are ${listHeader(header)}`;
  const ownId = header.some((title) => simplified(title) === "id");
  const describesPlaces = has("user") ? ownId && !has("place") : ownId || has("place");
  if (known?.rows === "places" || (has("lat", "point", "name", "category") && describesPlaces)) {
    const remedy = `Give it as --places beside a file of visits. If it has times of visits, name them with ${flag}.`;
    throw new PlacesOnly(table, `is a table of places with no visits: it has no time column. ${columns}`, remedy);
  }
  const remedy =
    timed === undefined
      ? `Name it with ${flag}, or by its position.`
      : `If ${quoted(timed)} is when each visit began, add ${flag}.`;
  throw new NotVisits(name, `has no time column. ${columns}`, remedy, false);
}

/** The table without its other rows, and the role of each column. */
async function shapeOf(whole: Table, first: string[][], known: KnownFormat | undefined, given: Given) {
  const sifted = withoutOtherRows(withEndsApart(whole, first), first, known);
  const sample = sifted.table === whole ? first : await sampleOf(sifted.table);
  if (sample.length === 0) {
    const reason = `is a ${known?.name ?? "timeline"} export with no visits to a place, only entries such as journeys`;
    throw new NotVisits(whole.name, reason, "Import the whole export, or a period with visits in it.");
  }
  const titles = sifted.table.header.map((title, at) => (sifted.marks.includes(at) ? "" : title));
  const trips = known?.rows === "fixes" ? undefined : tripsIn(sifted.table, sample, given, titles);
  if (trips) return { table: trips.table, sample: await sampleOf(trips.table), columns: trips.columns, trips };
  const found = findColumns(sifted.table, sample, given, titles);
  const changes = known?.rows === "fixes" ? {} : changeColumns(sifted.table.header, sample, found, given);
  if (found.category !== undefined && found.category === changes.event) delete found.category;
  return { table: sifted.table, sample, columns: { ...found, ...changes }, trips };
}

/**
 * Decides how to read a table, or throws with the reason why it cannot be. `alike` are more rows under the same
 * header, from other files, as one short file does not show whether it is part of a track.
 */
export async function readingOf(
  whole: Table,
  known: KnownFormat | undefined,
  settings: Settings,
  alike: () => Promise<string[][]>,
): Promise<Reading> {
  const { name } = whole;
  if (whole.header.length > LIMITS.columns) {
    throw pastLimit(`${name} is past the limit of ${LIMITS.columns} columns.`, "Give one row for each visit.");
  }
  if (whole.header.length === 0) throw new NotVisits(name, "is empty", "Export it again.");
  const given = givenFor(whole, known, settings);
  // The reader of a known track leaves nothing for its rows to settle, and such tracks come in thousands of files.
  const first = whole.known?.rows === "fixes" ? [whole.header.map(() => "")] : await sampleOf(whole);
  checkHasTime(whole, first, given, known);
  const lacks = whole.known ? "has no visits to a place" : "has a header and no rows";
  if (first.length === 0) throw new NotVisits(name, lacks, "Export it again.");
  const { table, sample, columns, trips } = await shapeOf(whole, first, known, given);
  const { header } = table;
  const located = columns.point !== undefined || columns.lat !== undefined;
  const named = (columns.name ?? columns.address) !== undefined && (settings.places === undefined || given.name);
  if (columns.place === undefined && !located && !named) {
    const reason = `has no place column and no coordinates. Its columns are ${listHeader(header)}`;
    throw new NotVisits(name, reason, "Name one with --column place=HEADER.", false);
  }
  if (columns.time === undefined)
    throw new NotVisits(name, "has no time column", "Name it with --column time=HEADER.", false);
  const times = await timesOf(table, sample, columns, settings, known);
  checkCoordinates(table, sample, columns, given, known);
  const owner = columns.user === undefined ? (settings.user ?? table.owner ?? DEFAULT_USER) : undefined;
  const userId = idColumn("user", columns, sample);
  const reading: Reading = {
    table: await withoutNested(table, (row) => spanOf(row, times)),
    known,
    kind: (columns.state ?? columns.event) === undefined ? "visits" : "changes",
    trips,
    columns,
    times,
    tz: settings.tz ?? known?.tz,
    owner,
    userOf: userReader(owner, userId),
    placeId: idColumn("place", columns, sample),
    // A stay that no place was found for is ordinary, while a check-in with no place is a fault.
    clusters:
      columns.place === undefined ||
      (valuesIn(sample, columns.place).length === 0 && sample.length > 1) ||
      Boolean(known?.personal || trips) ||
      (located && (columns.until !== undefined || /^(start|arriv)/.test(simplified(header[columns.time]!)))),
  };
  const mayBeTrack = located && reading.kind === "visits" && !trips && !known?.account;
  const holdsFixes =
    known?.rows === "fixes"
      ? settings.rows !== "visits"
      : mayBeTrack && isTrack(reading, [...sample, ...(await alike())], settings);
  if (holdsFixes) reading.kind = "fixes";
  if (owner && !settings.user && !table.owner && given.user !== "" && !known?.personal) {
    const remedy = "Give --user ID if they are all one person's, or name the rider with --column user=HEADER.";
    if (trips) throw badFile(`${name} is a table of trips with no rider column.`, remedy);
    checkOneUser(table, sample, columns, holdsFixes);
  }
  // The readers close over the samples, which would otherwise be held for each of thousands of files.
  for (const rows of [first, sample]) rows.length = 0;
  return reading;
}

function userReader(owner: string | undefined, userId: (row: string[]) => string | null): (row: string[]) => string {
  return (row) => {
    const user = owner ?? userId(row);
    if (user === null) throw new BadRow("the user is missing");
    return user;
  };
}

/** Instants that are only compared with each other, so a clock reading with no offset serves as one. */
function spanOf(row: string[], times: Times): [number, number] {
  const start = times.start(row);
  const end = times.end(row, start) ?? 0;
  const instant = ({ wallMs, offset }: typeof start) => wallMs - (typeof offset === "number" ? offset * MINUTE_MS : 0);
  return [instant(start), typeof end === "number" ? instant(start) + end : instant(end)];
}
