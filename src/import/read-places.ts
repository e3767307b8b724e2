import { parseInput } from "../domain/errors.ts";
import type { PlaceEntry } from "../domain/visit.ts";
import { checkCoordinates } from "./checks.ts";
import { findColumns, listHeader } from "./columns.ts";
import { eachRow, emptyTally, type Tally } from "./each-row.ts";
import { Sources } from "./files/sources.ts";
import { Text } from "./files/text.ts";
import { tablesOf } from "./formats/recognise.ts";
import { rolesOf, simplified } from "./header-names.ts";
import { type ImportOptions, importOptionsSchema, type Settings } from "./options.ts";
import { detailsReader, idColumn } from "./place-cells.ts";
import { BadRow, badFile } from "./refusals.ts";
import { sampleOf, type Table } from "./table.ts";

/** `--column` is about the visits. It applies to a table of places only where that has the same header. */
function ownColumns({ header }: Table, { columns }: Settings): Settings["columns"] {
  const has = (wanted: string) => wanted !== "" && header.some((name) => simplified(name) === simplified(wanted));
  const hasPlaceId = header.some((name) => rolesOf(name).has("place") && !rolesOf(name).has("name"));
  return {
    ...(!hasPlaceId && has("id") && { place: "id" }),
    ...Object.fromEntries(Object.entries(columns).filter(([, wanted]) => has(wanted))),
    ...{ user: "", time: "", offset: "", trip: "" },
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
