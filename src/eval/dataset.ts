import { createHash } from "node:crypto";
import { basename } from "node:path";
import { getOrCreate } from "../collections/tally.ts";
import { DAY_MS, formatInstant, localDay } from "../domain/time.ts";
import type { PlaceEntry, Visit } from "../domain/visit.ts";
import { byTime } from "../history/stops.ts";
import type { ImportOptions } from "../import/options.ts";
import { readPlaces, readVisits } from "../import/read-visits.ts";

export const PARTS = ["train", "val", "test"] as const;
export type Part = (typeof PARTS)[number];

export interface Row extends Visit {
  /** Set where the files were already split. */
  part?: Part;
  /** Only where a column was named for it. It is said when this visit is asked about, and never enters the history. */
  note?: string | null;
}

/** How much was read. The dates are on the visitors' own clocks. */
export interface Extent {
  visits: number;
  users: number;
  places: number;
  from: string | null;
  to: string | null;
}

export interface Dataset {
  /** In time order, ties in file order. Duplicates are kept, because the papers' filters count them. */
  rows: Row[];
  places: PlaceEntry[];
  presplit: boolean;
  rejected: number;
  extent: Extent;
  /** Of what was read, so a renamed or recompressed file hashes the same. */
  hash: string;
}

const PART_NAMES: Record<Part, RegExp> = {
  train: /(?<![a-z])train(ing)?(?![a-z])/i,
  val: /(?<![a-z])val(id|idate|idation)?(?![a-z])/i,
  test: /(?<![a-z])test(ing)?(?![a-z])/i,
};

/** The file of each part, if there are three and their names say which is which. */
function filesByPart(files: string[]): [Part, string[]][] | undefined {
  const found = PARTS.map((part): [Part, string[]] => [
    part,
    files.filter((file) => PART_NAMES[part].test(basename(file))),
  ]);
  const isOneEach = found.every(([, named]) => named.length === 1);
  return files.length === 3 && isOneEach && new Set(found.map(([, [file]]) => file)).size === 3 ? found : undefined;
}

function extentOf(rows: Row[]): Extent {
  const dateOf = (row?: Row) => (row ? formatInstant(localDay(row) * DAY_MS).slice(0, 10) : null);
  const distinct = (field: "user" | "place") => new Set(rows.map((row) => row[field])).size;
  const dates = { from: dateOf(rows[0]), to: dateOf(rows.at(-1)) };
  return { visits: rows.length, users: distinct("user"), places: distinct("place"), ...dates };
}

/** Reads the files of an evaluation into memory. No workspace is involved. */
export async function readDataset(files: string[], options: ImportOptions = {}): Promise<Dataset> {
  const parts = filesByPart(files);
  const places = options.places === undefined ? [] : await readPlaces(options.places, options);
  const hash = createHash("sha256").update(JSON.stringify(places));
  const rows: Row[] = [];
  const texts = new Map<string, string>();
  // A parsed cell is a slice that keeps its whole chunk of the file alive, so each distinct text is copied once.
  const shared = (text: string) => getOrCreate(texts, text, structuredClone);
  let rejected = 0;
  for (const [part, paths] of parts ?? [[undefined, files] as const]) {
    const countRejected = (report: { rejected: number }) => {
      rejected += report.rejected;
    };
    for await (const visits of readVisits(paths, options, countRejected)) {
      for (const visit of visits as Row[]) {
        const { user, place, atMs, offsetMin, untilMs = null, lat, lon, category, name, trip, note = null } = visit;
        const extras = untilMs === null && note === null ? [] : [untilMs, note];
        hash.update(JSON.stringify([part, user, place, atMs, offsetMin, lat, lon, category, name, trip, ...extras]));
        rows.push({
          user: shared(user),
          place: shared(place),
          atMs,
          offsetMin,
          untilMs,
          lat,
          lon,
          part,
          category: category && shared(category),
          name: name && shared(name),
          trip: trip && shared(trip),
          note: note && shared(note),
        });
      }
    }
  }
  const extent = extentOf(rows.sort(byTime));
  return { rows, places, presplit: Boolean(parts), rejected, extent, hash: hash.digest("hex").slice(0, 16) };
}
