import tzLookup from "@photostructure/tz-lookup";
import type { Point } from "../domain/geo.ts";
import { zoneAt } from "../domain/zones.ts";
import { readOffset, readTimeCell } from "./cells/times.ts";
import { isMissing } from "./cells/values.ts";
import type { Columns, Given } from "./columns.ts";
import { hasRole, simplified } from "./header-names.ts";
import type { KnownFormat } from "./known-formats.ts";
import { cellAt, isPossible, pointReader } from "./place-cells.ts";
import { BadRow, badFile, quoted } from "./refusals.ts";
import type { Table } from "./table.ts";

// Each check here looks at a table's first rows for a mistake that no single row shows.

/** What `read` makes of each row that it can read. Bad rows are reported later, with their lines. */
export function readable<T>(sample: string[][], read: (row: string[]) => T | null | undefined): T[] {
  return sample.flatMap((row) => {
    try {
      return read(row) ?? [];
    } catch (error) {
      if (error instanceof BadRow) return [];
      throw error;
    }
  });
}

const mostly = <T>(items: T[], test: (item: T) => boolean) => items.filter(test).length > items.length * 0.8;
const swapped = ({ lat, lon }: Point): Point => ({ lat: lon, lon: lat });
const isInhabited = (point: Point) =>
  isPossible(point) && point.lat > -60 && point.lat < 72 && !tzLookup(point.lat, point.lon).startsWith("Etc/");

/** Refuses coordinates that make sense only the other way round, and offsets that count west from UTC. */
export function checkCoordinates(
  table: Table,
  sample: string[][],
  columns: Columns,
  given: Given,
  known?: KnownFormat,
): void {
  const { name, header } = table;
  if ((columns.lat === undefined) !== (columns.lon === undefined)) {
    const [has, lacks] = columns.lat === undefined ? ["lon", "lat"] : ["lat", "lon"];
    const remedy = `Name it with --column ${lacks}=HEADER, or leave coordinates out with --column ${has}=.`;
    throw badFile(`${name} has a ${has} column and no ${lacks} column.`, remedy);
  }
  const pointOf = pointReader(header, columns);
  const rows = readable(sample, (row) => {
    const point = pointOf(row);
    if (!point || (point.lat === 0 && point.lon === 0)) return null;
    const time = readable([row], () => readTimeCell(cellAt(row, columns.time), "dmy"))[0];
    const atMs = time?.wallMs ?? Date.UTC(2020, 0);
    const offsetMin =
      readOffset(cellAt(row, columns.offset))?.(atMs) ?? (typeof time?.offset === "number" ? time.offset : 0);
    const agrees = (where: Point, sign = 1) =>
      offsetMin !== 0 && isPossible(where) && Math.abs(zoneAt(where)(atMs) - sign * offsetMin) <= 60;
    return { point, agrees, offsetMin };
  });
  const isSwapped = ({ point, agrees, offsetMin }: (typeof rows)[number]) => {
    if (!isPossible(point)) return isPossible(swapped(point));
    // Naming the columns vouches for whatever is possible, and so does an app's own format.
    if (given.lat || known?.personal || agrees(point)) return false;
    // Made-up coordinates gather in the sea around 0, 0, where either way round is as likely.
    if (Math.abs(point.lat) < 10 && Math.abs(point.lon) < 10 && !agrees(swapped(point))) return false;
    return isInhabited(swapped(point)) && (!isInhabited(point) || (offsetMin !== 0 && agrees(swapped(point))));
  };
  if (mostly(rows, isSwapped)) {
    const { lat, lon } = rows.find(isSwapped)!.point;
    const [north, east] = [columns.lat, columns.lon].map((at) => quoted(header[at ?? columns.point!]!.trim()));
    const remedy =
      columns.point === undefined
        ? `Swap them with --column lat=${east} --column lon=${north}, or confirm them with --column lat=${north}.`
        : `Rename that column "latlon" or "lonlat" to say which comes first, or confirm it with --column lat=${north}.`;
    throw badFile(
      `${name} seems to have latitude and longitude swapped: it gives latitude ${lat}, longitude ${lon}.`,
      remedy,
    );
  }
  if (
    columns.offset !== undefined &&
    !given.offset &&
    !known?.personal &&
    mostly(rows, ({ point, agrees }) => !agrees(point) && agrees(point, -1))
  ) {
    const cause = `The offsets in ${name} have the opposite sign to the zone at its coordinates, as JavaScript's do.`;
    throw badFile(
      cause,
      `Leave them out with --column offset=, or confirm them with --column offset=${quoted(header[columns.offset]!)}.`,
    );
  }
}

const NOT_PEOPLE =
  /cat|type|city|country|region|state|zip|post|trip|traj|trail|leg|chain|brand|zone|source|app|cluster|cell|track|seg|session|station|stop|position|area|place|venue|location/;

/** Refuses to merge what may be several people into one, when no column is known to be the user. */
export function checkOneUser({ name, header }: Table, sample: string[][], columns: Columns, isTrack: boolean): void {
  const used = Object.values(columns);
  const distinct = (...ats: (number | undefined)[]) =>
    new Set(sample.map((row) => ats.map((at) => cellAt(row, at)).join("\n"))).size;
  // A place does not go by several names, nor need a name beside the words that already name it.
  const namesPeople = (at: number) =>
    columns.place !== undefined &&
    distinct(at) < distinct(columns.place, at) &&
    (distinct(columns.place) * 1.2 < distinct(columns.place, at) ||
      (distinct(at) > 1 && hasRole([header[columns.place]!], "name")));
  const suspect = header.findIndex((title, at) => {
    if (at === columns.name) return simplified(title) === "name" && (isTrack ? distinct(at) > 1 : namesPeople(at));
    const idLike = /(^|[^a-z])(id|ID|Id)$|[a-z](Id|ID)$/.test(title.trim()) && !NOT_PEOPLE.test(simplified(title));
    const filled = sample.every((row) => !isMissing(cellAt(row, at)));
    return idLike && filled && !used.includes(at) && distinct(at) > 1 && distinct(at) < sample.length * 0.8;
  });
  if (suspect < 0) return;
  const title = quoted(header[suspect]!.trim());
  const remedy = `Say so with --column user=${title}, or give --user ID if all the visits are one person's.`;
  throw badFile(`${name} has no column that is known to be the user, though ${title} could be.`, remedy);
}
