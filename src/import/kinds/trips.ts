import { CLOCK_ONLY, looksLikeTime } from "../cells/times.ts";
import { isMissing, looksLikePoint } from "../cells/values.ts";
import { type Columns, columnNamed, findColumns, type Given, mostlyIn, valuesIn } from "../columns.ts";
import { hasRole, simplified } from "../header-names.ts";
import { cellAt } from "../place-cells.ts";
import { leftOut, mapRows, type Table } from "../table.ts";

// A trip has two ends. The visit is at one of them, and takes its time, coordinates and name from that end alone.

type End = "origin" | "destination";

const WORDS: Record<End, string> = {
  origin:
    "started start begintrip begin from origin orig source src pickup pu departure departed depart dep entry tapin",
  destination:
    "ended end finished finish stopped stop to destination dest dropoff do arrival arrived arrive arr return exit tapout",
};
const ENDS = Object.entries(WORDS).flatMap(([end, words]) =>
  words.split(" ").map((word) => [end as End, word] as const),
);

/** The end that a column is about, and its title without that word: "station id" for "end_station_id". */
function endOf(title: string, at: number, sample: string[][]): { end: End; title: string } | undefined {
  const name = simplified(title.replace(/(?<=\S.*)[([].*[)\]]|^(properties\.|[tl]pep_|trip[ _]?(?=start|end))/i, ""));
  for (const [end, word] of ENDS) {
    if (!name.startsWith(word) && !name.endsWith(word)) continue;
    const rest = (name.startsWith(word) ? name.slice(word.length) : name.slice(0, -word.length))
      .replace(/^(staypoint|zone|airport|terminal|dock|hub|area|city)/, "place")
      .replace(/^(on|)$/, "at");
    // A bare "from" or "departure" is a time or a place, as its cells show.
    const isTime = () => mostlyIn(sample, at, (cell) => looksLikeTime(cell) || CLOCK_ONLY.test(cell));
    if (rest === "at") return { end, title: isTime() ? "time" : "place" };
    if (rest === "id") return { end, title: "place id" };
    if (hasRole([rest], "place", "name", "address", "time", "date", "lat", "lon", "point", "category", "offset")) {
      return { end, title: rest };
    }
  }
  return undefined;
}

/** Whether a column gives the time of an end, as "pickup_datetime" does. */
export function hasTimedEnd(header: string[], sample: string[][]): boolean {
  return hasRole(
    header.map((title, at) => endOf(title, at, sample)?.title ?? ""),
    "time",
    "date",
  );
}

const ROUTE = /^(.+?)\s(?:to|→|->|>)\s(.+)$/s;
const CLOCKS = /^\s*(\d\d?:\d\d)\s*(?:[-–]\s*(\d\d?:\d\d)?)?\s*$/;
const NO_ARRIVAL = leftOut("entries with no arrival at a place");

/** Gives each end its own column where one cell holds both, as in "Bank to Oval [London Underground]". */
export function withEndsApart(table: Table, sample: string[][]): Table {
  const find = (header: RegExp, cell: RegExp) =>
    table.header.findIndex(
      (title, at) => header.test(simplified(title)) && valuesIn(sample, at).some((one) => cell.test(one.slice(0, 300))),
    );
  const route = find(/^(journey(action)?|route|trip)$/, ROUTE);
  if (route < 0 || hasRole(table.header, "place", "lat", "point")) return table;
  const clocks = find(/^times?$/, /\d\s*[-–]\s*\d\d?:\d\d\s*$/);
  const width = table.header.length;
  const parted = mapRows(table, (row) => {
    const stations = ROUTE.exec(cellAt(row, route).slice(0, 300))?.slice(1) ?? ["", ""];
    const times = clocks < 0 ? [] : (CLOCKS.exec(cellAt(row, clocks))?.slice(1) ?? ["", ""]);
    const added = [...stations.map((name) => name.replace(/\[.*?\]/g, "").trim()), ...times.map((time = "") => time)];
    return [...added, ...row, ...Array<string>(Math.max(0, width - row.length)).fill("")];
  });
  return { ...parted, header: ["from", "to", ...(clocks < 0 ? [] : ["start time", "end time"]), ...table.header] };
}

export interface Trips {
  /** Without the trips that never reached that end. */
  table: Table;
  columns: Columns;
  end: End;
  /** Whether the table gives a time for that end. */
  timed: boolean;
}

/** Reads a table with both an origin and a destination as arrivals, unless `--column` names the origin. */
export function tripsIn(table: Table, sample: string[][], given: Given, titles: string[]): Trips | undefined {
  const ends = titles.map((title, at) => endOf(title, at, sample));
  const locates = (end: End) =>
    ends.some(
      (one, at) =>
        one?.end === end &&
        (hasRole([one.title], "place", "name", "address", "lat") || mostlyIn(sample, at, looksLikePoint)) &&
        valuesIn(sample, at).length > 0,
    );
  if (!locates("origin") || !locates("destination")) return undefined;
  const named = columnNamed(table.header, given.place || given.name || given.lat || "");
  // A place that belongs to neither end makes it a table of visits, with remarks on the way there.
  const own = named ?? titles.findIndex((title, at) => !ends[at] && hasRole([title], "place", "lat"));
  if (own >= 0 && !ends[own]) return undefined;
  const end = ends[own]?.end ?? "destination";
  const holds = (side: End, role: "time" | "date") =>
    ends.findIndex((one) => one?.end === side && hasRole([one.title], role));
  const timed = holds(end, "time") >= 0 || holds(end, "date") >= 0;
  const endTitles = titles.map((title, at) => {
    const one = ends[at];
    if (one?.end === end) return one.title;
    // The other end lends its day, or its time, only where this one has none.
    const lends = one && hasRole([one.title], timed ? "date" : "time", "date") && holds(end, "date") < 0;
    if (one) return lends ? one.title : "";
    const hasOwn =
      (holds(end, "time") >= 0 && hasRole([title], "time")) || (holds(end, "date") >= 0 && hasRole([title], "date"));
    return hasOwn || hasRole([title], "lat", "lon", "point", "name", "category") ? "" : title;
  });
  const columns = findColumns(table, sample, { until: "", ...given }, endTitles);
  const departure = holds("origin", "time");
  if (end === "destination" && timed && departure >= 0 && holds(end, "date") < 0) columns.departure = departure;
  const wheres = [columns.place, columns.name, columns.address, columns.lat, columns.point];
  const reached = (row: string[]) =>
    row.length < table.header.length / 2 ||
    (!isMissing(cellAt(row, columns.time)) && wheres.some((at) => !isMissing(cellAt(row, at))));
  return { table: mapRows(table, (row) => (reached(row) ? row : NO_ARRIVAL)), columns, end, timed };
}
