import { WhitherError } from "../domain/errors.ts";
import type { Prediction } from "../domain/prediction.ts";
import { oneSpelling } from "../domain/spelling.ts";
import { formatLocal } from "../domain/time.ts";
import type { Store } from "../store/store.ts";
import { csvLines } from "./csv.ts";

export const EXPORT_FORMATS = ["csv", "jsonl", "geojson"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface ExportOptions {
  format?: ExportFormat;
  /** Only this user's. */
  user?: string;
}

type Row<Column extends string> = Record<Column, string | number | null>;

const VISIT_HEADER = ["user", "place", "at", "offset", "lat", "lon", "category", "name", "trip", "until"] as const;
const PREDICTION_HEADER = [
  "prediction",
  "user",
  "at",
  "topology",
  "rank",
  "place",
  "name",
  "category",
  "lat",
  "lon",
  "probability",
  "reasons",
] as const;

async function* written<Column extends string>(
  header: readonly Column[],
  pagesOf: (user: string | undefined) => AsyncIterable<Row<Column | "lat" | "lon">[]>,
  store: Store,
  { format = "csv", user: typed }: ExportOptions,
): AsyncIterable<string> {
  const user = typed && oneSpelling(typed);
  if (user !== undefined && !(await store.hasUser(user))) {
    throw new WhitherError("not-found", `There is no user "${user}".`, "Give an id as it was imported.");
  }
  if (format === "csv") yield csvLines([[...header]]);
  if (format === "geojson") yield '{"type":"FeatureCollection","features":[';
  let separator = "\n";
  for await (const rows of pagesOf(user)) {
    if (format === "csv") yield csvLines(rows.map((row) => header.map((column) => row[column])));
    else if (format === "jsonl") yield rows.map((row) => `${JSON.stringify(row)}\n`).join("");
    else if (rows.length > 0) {
      const features = rows.map(({ lat, lon, ...properties }) => {
        const geometry = lat === null || lon === null ? null : { type: "Point", coordinates: [lon, lat] };
        return JSON.stringify({ type: "Feature", geometry, properties });
      });
      yield separator + features.join(",\n");
      separator = ",\n";
    }
  }
  if (format === "geojson") yield "\n]}\n";
}

/**
 * A workspace's visits in time order, as text that `import` reads back to the same visits. What a row lacks is filled
 * from the table of places.
 *
 * @example
 * await writeOutput("backup.csv", exportVisits(store, { user: "349" }), { kind: VISITS_EXPORT });
 */
export function exportVisits(store: Store, options: ExportOptions = {}): AsyncIterable<string> {
  async function* pages(only: string | undefined) {
    const listed = new Map((await store.places()).map((entry) => [entry.place, entry]));
    for await (const page of store.visits({ after: 0, upTo: (await store.revision()).visits }, only)) {
      yield page.map((visit) => {
        const { user, place, offsetMin: offset, trip, untilMs } = visit;
        const until = untilMs == null ? null : formatLocal({ atMs: untilMs, offsetMin: offset });
        const entry = listed.get(place) ?? visit;
        const { lat, lon } = visit.lat === null ? entry : visit;
        const [category, name] = [visit.category ?? entry.category, visit.name ?? entry.name];
        return { user, place, at: formatLocal(visit), offset, lat, lon, category, name, trip, until };
      });
    }
  }
  return written(VISIT_HEADER, pages, store, options);
}

/**
 * A workspace's finished predictions, with a row or a point for each ranked place.
 *
 * @example
 * await pipeline(exportPredictions(store, { format: "geojson" }), process.stdout);
 */
export function exportPredictions(store: Store, options: ExportOptions = {}): AsyncIterable<string> {
  async function* pages(user: string | undefined) {
    for await (const page of store.predictions(user)) yield page.flatMap(({ result }) => rowsOf(result as Prediction));
  }
  return written(PREDICTION_HEADER, pages, store, options);
}

function rowsOf({ id: prediction, user, at, topology, places }: Prediction) {
  return places.map(({ id: place, name, category, lat, lon, probability, reasons }, index) => {
    const asked = { prediction, user, at, topology };
    return { ...asked, rank: index + 1, place, name, category, lat, lon, probability, reasons: reasons.join("; ") };
  });
}
