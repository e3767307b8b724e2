import { isNoFix, type Point } from "../domain/geo.ts";
import { MAX_TEXT_LENGTH, type PlaceDetails } from "../domain/visit.ts";
import { idReader } from "./cells/ids.ts";
import { readCategory, readDegrees, readPoint, readText } from "./cells/values.ts";
import type { Columns } from "./columns.ts";
import { BadRow } from "./refusals.ts";

export function cellAt(row: string[], at: number | undefined): string {
  return at === undefined ? "" : (row[at] ?? "");
}

/** Reads one field's ids from rows like those of `sample`. */
export function idColumn(
  field: "user" | "place",
  columns: Columns,
  sample: string[][],
): (row: string[]) => string | null {
  const at = columns[field];
  const read = idReader(
    field,
    sample.map((row) => cellAt(row, at)),
  );
  const cell = field === "place" ? columns.cell : undefined;
  if (cell === undefined) return (row) => read(cellAt(row, at));
  return (row) => {
    const [x, y] = [read(cellAt(row, at)), read(cellAt(row, cell))];
    return x === null || y === null ? null : `${x},${y}`;
  };
}

/** Reads a row's coordinates as they are written, possible or not. */
export function pointReader(header: string[], { lat, lon, point }: Columns): (row: string[]) => Point | null {
  if (point !== undefined) return (row) => readPoint(cellAt(row, point), header[point]!);
  if (lat === undefined || lon === undefined) return () => null;
  const scale = /e7$/i.test(header[lat]!) ? 1e7 : 1;
  return (row) => {
    const north = readDegrees(cellAt(row, lat), "latitude");
    const east = readDegrees(cellAt(row, lon), "longitude");
    return north === null || east === null ? null : { lat: north / scale, lon: east / scale };
  };
}

export function isPossible({ lat, lon }: Point): boolean {
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 180;
}

const shortened = (text: string | null) =>
  text && text.length > MAX_TEXT_LENGTH ? readText(text.slice(0, MAX_TEXT_LENGTH)) : text;

/** Reads what a row says about its place, in a table of visits or of places. */
export function detailsReader(header: string[], columns: Columns): (row: string[]) => PlaceDetails {
  const pointOf = pointReader(header, columns);
  const nameAt = columns.name ?? columns.address;
  return (row) => {
    let point = pointOf(row);
    if (point && !isPossible(point)) {
      const [field, value, most] =
        Math.abs(point.lat) > 90 ? ["latitude", point.lat, 90] : ["longitude", point.lon, 180];
      throw new BadRow(`the ${field} ${value} is not between -${most} and ${most}`);
    }
    if (point && isNoFix(point)) point = null;
    return {
      lat: point?.lat ?? null,
      lon: point?.lon ?? null,
      category: columns.category === undefined ? null : shortened(readCategory(cellAt(row, columns.category))),
      name: nameAt === undefined ? null : shortened(readText(cellAt(row, nameAt))),
    };
  };
}
