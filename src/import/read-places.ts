import { existsSync } from "node:fs";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { PlaceEntry } from "../domain/visit.ts";
import { checkCoordinates, readable } from "./checks.ts";
import { findColumns, listHeader, valuesIn } from "./columns.ts";
import { eachRow, emptyTally, type Tally } from "./each-row.ts";
import { Sources } from "./files/sources.ts";
import { Text } from "./files/text.ts";
import { tablesOf } from "./formats/recognise.ts";
import { rolesOf, simplified } from "./header-names.ts";
import { type ImportOptions, importOptionsSchema, type Settings } from "./options.ts";
import { detailsReader, idColumn } from "./place-cells.ts";
import type { Reading } from "./reading.ts";
import { BadRow, badFile } from "./refusals.ts";
import { timesOf } from "./row-times.ts";
import { sampleOf, type Table } from "./table.ts";

/** `--column` is about the visits. It applies to a table of places only where that has the same header. */
function ownColumns({ header }: Table, { columns }: Settings): Settings["columns"] {
  const has = (wanted: string) => wanted !== "" && header.some((name) => simplified(name) === simplified(wanted));
  const hasPlaceId = header.some((name) => rolesOf(name).has("place") && !rolesOf(name).has("name"));
  return {
    ...(!hasPlaceId && has("id") && { place: "id" }),
    ...Object.fromEntries(Object.entries(columns).filter(([, wanted]) => has(wanted))),
    ...{ user: "", time: "", until: "", offset: "", trip: "", note: "" },
  };
}

export async function placesIn(table: Table, settings: Settings, tally: Tally): Promise<PlaceEntry[]> {
  const sample = await sampleOf(table);
  const given = ownColumns(table, settings);
  const columns = findColumns(table, sample, given);
  if (columns.place === undefined) {
    const cause = `The table of places ${table.name} has no id column. Its columns are ${listHeader(table.header)}.`;
    throw badFile(cause, "Name it with --column place=HEADER, or call it place_id.");
  }
  if (
    [columns.name, columns.address, columns.category, columns.lat, columns.point].every(
      (at) => at === undefined || valuesIn(sample, at).length === 0,
    )
  ) {
    const cause = `The table of places ${table.name} gives no name, category or coordinates. Its columns are ${listHeader(table.header)}.`;
    throw badFile(cause, "Name them with --column name=HEADER, category=HEADER, or lat=HEADER and lon=HEADER.");
  }
  checkCoordinates(table, sample, columns, given);
  const detailsOf = detailsReader(table.header, columns);
  const placeId = idColumn("place", columns, sample);
  function read(row: string[]): PlaceEntry {
    const place = placeId(row);
    if (place === null) throw new BadRow("the place is missing");
    return { place, ...detailsOf(row) };
  }
  const batches: PlaceEntry[][] = [];
  for await (const batch of eachRow(table, columns, read, tally, settings.maxRejectedPercent)) batches.push(batch);
  return batches.flat();
}

export async function placesUnder(path: string, settings: Settings, tally: Tally): Promise<PlaceEntry[]> {
  const sources = new Sources();
  const places: PlaceEntry[][] = [];
  try {
    for await (const source of sources.under(path)) {
      const tables = await tablesOf(new Text(source, settings.encoding), { ...settings, columns: {} });
      for (const table of tables) if (table.header.length > 0) places.push(await placesIn(table, settings, tally));
    }
  } finally {
    sources.close();
  }
  if (places.flat().length === 0) throw badFile(`The table of places ${path} has no rows.`, "Check --places.");
  return places.flat();
}

/**
 * Reads a table of places: an id, and any of name, category and coordinates.
 *
 * @example
 * const places = await readPlaces("places.csv");
 */
export function readPlaces(path: string, options: ImportOptions = {}): Promise<PlaceEntry[]> {
  return placesUnder(path, parseInput(importOptionsSchema, options, "An import option"), emptyTally());
}

/** The entries of a table of places that lies among the files, if it describes the places of their first visits. */
export async function placesBeside(
  table: Table,
  readings: Reading[],
  settings: Settings,
): Promise<PlaceEntry[] | undefined> {
  const reading = readings.find(({ columns, geo, known }) => columns.place !== undefined && !geo && !known?.personal);
  if (!reading) return undefined;
  const places = await placesIn(table, settings, emptyTally()).catch((error) => {
    if (!(error instanceof WhitherError)) throw error;
    return [];
  });
  const visited = new Set(readable(await sampleOf(reading.table), reading.placeId));
  return places.filter(({ place }) => visited.has(place)).length * 2 > visited.size ? places : undefined;
}

const stemOf = (name: string) => name.replace(/\.(dyna|geo)(\.\w+)?$/i, "");

/** Joins LibCity's visits to its places: the .geo file among the others, or the one beside them. Gives its name. */
export async function joinGeo(
  reading: Reading,
  tables: Table[],
  sources: Sources,
  settings: Settings,
): Promise<string | undefined> {
  const { name } = reading.table;
  const geos = tables.filter(({ header }) => header[0]?.trim() === "geo_id");
  const beside = `${stemOf(name)}.geo`;
  let geo = geos.find((table) => stemOf(table.name) === stemOf(name)) ?? (geos.length === 1 ? geos[0] : undefined);
  const path = settings.places ?? (existsSync(beside) ? beside : undefined);
  if (!geo && path) {
    for await (const one of sources.under(path)) [geo] = await tablesOf(new Text(one, settings.encoding), settings);
  }
  // Its Foursquare times are local, though they end in Z.
  if (/foursquare/i.test(name) || geo?.header.includes("venue_category_id")) {
    reading.times = await timesOf(reading.table, await sampleOf(reading.table), reading.columns, settings, {
      name: "LibCity",
      clock: "local",
    });
  }
  if (!geo) return undefined;
  const places = await placesIn(geo, { ...settings, columns: {} }, emptyTally());
  reading.geo = new Map(places.map((entry) => [entry.place, entry]));
  reading.table.format += ` with ${geo.name}`;
  return geo.name;
}
