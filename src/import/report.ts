import { counted } from "../domain/wording.ts";
import { CLUSTER_RADIUS_KM } from "./clusters.ts";
import { headersOf } from "./columns.ts";
import type { Rejection, Tally } from "./each-row.ts";
import type { Role } from "./header-names.ts";
import type { DateOrder, Settings } from "./options.ts";
import { quoted } from "./refusals.ts";
import { ASSUMED_DAY_ZERO, unitOf } from "./row-times.ts";
import type { TrackReport } from "./stays/tracks.ts";
import type { Survey } from "./survey.ts";
import type { Noticed, ZoneSource } from "./visit-reader.ts";

/** How one file, or one sheet, was read. */
export interface FileReport {
  file: string;
  format: string;
  /** Null for plain ASCII, and for formats that are not text. */
  encoding: string | null;
  /** The header that each field was read from. */
  columns: Partial<Record<Role, string>>;
  unusedColumns: string[];
  /** Where local time came from, in words. */
  timeZone: string;
  dateOrder: DateOrder | null;
  /** What a row is. Stays are found in fixes and in changes of state. */
  kind: "visits" | "changes" | "fixes";
  rows: number;
  rejected: number;
  /** Entries that were never visits: journeys, totals, remarks. They are not among `rows`. */
  skipped: number;
  /** Reduced modes, and assumptions that a flag can change. */
  notes: string[];
}

/**
 * `rows` is `imported` + `duplicates` + `extended` + `rejected`, and counts a track by its stays. `users`, `places` and
 * the span are those of the files.
 */
export interface ImportReport {
  /** For `imports undo`. */
  id: string;
  rows: number;
  imported: number;
  duplicates: number;
  /** Stays that were stored already, and that the files made longer. */
  extended: number;
  /** Stored visits that `replace` removed. */
  replaced: number;
  rejected: number;
  users: number;
  places: number;
  from: string;
  to: string;
  files: FileReport[];
  /** Null if no file was a track. */
  tracks: TrackReport | null;
  /** Doubts about the files taken together. */
  notes: string[];
  /** Files that hold something other than visits. */
  passedOver: { file: string; reason: string }[];
  /** The `--places` table: its usable rows, its bad ones, and how many of the visited places it describes. */
  placeTable: { rows: number; rejected: number; matched: number } | null;
  /** The first few. All are in `rejectsFile`. */
  rejections: Omit<Rejection, "row">[];
  rejectsFile: string | null;
}

type Reading = Survey["readings"][number];

function zoneWords({ kind, tz }: Reading, { zones }: Noticed, settings: Settings): string {
  if (kind === "fixes") return `the fixes' own offsets, else ${tz ?? "the zone at each stay"}`;
  const words: Record<ZoneSource, string> = {
    offset: "the rows' own offsets",
    tz: `${tz} (${settings.tz ? "--tz" : "the format's own"})`,
    coordinates: "the zone at each row's coordinates",
    nearby: "the zone of the user's nearest visit that has coordinates",
    none: "unknown",
  };
  return (Object.keys(words) as ZoneSource[])
    .flatMap((source) => (zones[source] > 0 ? words[source] : []))
    .join(", else ");
}

type Note = [applies: boolean, note: string];

/** What was assumed about the table as a whole. */
function notesOnTable(
  { table, columns, kind, known, times, trips, owner }: Reading,
  { leftOut }: Tally,
  settings: Settings,
): Note[] {
  const weekdays = columns.weekday === undefined ? "" : ", or the next day that fits each user's weekdays";
  return [
    [owner !== undefined, `No user column: every visit is by the user "${owner}" (--user sets the id).`],
    [owner === undefined && settings.user !== undefined, "--user was not used, as the rows name their users."],
    [
      kind === "fixes" && known?.rows !== "fixes",
      "The rows were read as the fixes of a track (--rows visits if each is a visit).",
    ],
    [trips !== undefined, `The rows are trips: each visit is at a trip's ${trips?.end}.`],
    [trips?.timed === false, `There is no time for the ${trips?.end}, so the trip's own time was taken.`],
    [
      times.dayZero !== undefined,
      `The file has no dates: day 0 was ${times.dayZero === ASSUMED_DAY_ZERO && !settings.dayZero ? "assumed" : "taken"} to be ${times.dayZero}${weekdays} (--day-zero sets it).`,
    ],
    [
      columns.duration !== undefined && unitOf(table.header[columns.duration]!) === undefined,
      'A duration that is a bare number was not read, as it has no unit (call its column "duration_min" or the like).',
    ],
    ...[...leftOut].map(([reason, count]): Note => [true, `Left out ${counted(count, "row")}: ${reason}.`]),
  ];
}

function notesOnVisits(
  { columns, times: { clock }, known }: Reading,
  noticed: Noticed,
  visits: number,
  settings: Settings,
): Note[] {
  const { zones, wallClocks, atNight, atMidnight, clustered, located, categorised, badEnds } = noticed;
  const unaided = settings.places === undefined;
  return [
    [
      clustered > 0,
      `No place id in ${counted(clustered, "row")}: stays within ${CLUSTER_RADIUS_KM * 1000} m were clustered into places.`,
    ],
    [
      columns.place === undefined && clustered < visits,
      "No place ids: names serve as ids where there are no coordinates.",
    ],
    [unaided && located === 0, "No coordinates: predictions will not use distance (--places can add them)."],
    [located > 0 && located < visits, `Kept ${counted(visits - located, "row")} with no coordinates.`],
    [unaided && categorised === 0, "No categories: predictions will rest on places alone (--places can add them)."],
    [
      zones.none > 0,
      `No offset or coordinates to tell the zone by: ${wallClocks > 0 ? "times are kept as written" : "hours are those of UTC"} (--tz sets the zone).`,
    ],
    [
      wallClocks > 0 && zones.none === 0 && clock !== "local",
      "Times with no offset were read as local time (--clock utc if they are UTC).",
    ],
    [
      wallClocks > 0 && clock === "local",
      "Times were read as local time, even where they end in Z (--clock utc if they are UTC).",
    ],
    [
      atMidnight === visits && visits > 1,
      "No times of day: each visit is at midnight, so two to one place in a day are duplicates.",
    ],
    [
      visits >= 20 && atNight * 3 > visits && !known?.personal,
      `${atNight} of ${visits} visits fall between 01:00 and 06:00 local time. Check --clock and --tz.`,
    ],
    [
      badEnds > 0,
      `Kept ${counted(badEnds, "visit")} without an end, as it was unreadable, too early or in the future.`,
    ],
  ];
}

export function fileReport(reading: Reading, tally: Tally, noticed: Noticed, settings: Settings): FileReport {
  const { table, columns, kind } = reading;
  const used = Object.values(columns);
  const notes = [
    ...notesOnTable(reading, tally, settings),
    ...(kind === "fixes" ? [] : notesOnVisits(reading, noticed, tally.rows - tally.rejected, settings)),
  ];
  return {
    file: table.name,
    format: `${reading.known?.name ?? ""} ${table.format}`.trim(),
    encoding: reading.text.encoding ?? null,
    columns: headersOf(table.header, columns),
    unusedColumns: table.header.filter((name, at) => !used.includes(at) && name.trim() !== ""),
    timeZone: zoneWords(reading, noticed, settings),
    dateOrder: reading.times.dateOrder ?? null,
    kind,
    rows: tally.rows,
    rejected: tally.rejected,
    skipped: tally.leftOut.total,
    notes: notes.flatMap(([applies, note]) => (applies ? note : [])),
  };
}

/** More ids than this are not compared, as case alone often parts such ids by design. */
const COMPARED_IDS = 100_000;

/** Ids are never merged, but two that differ only as a slip of typing would are pointed out. */
export function lookalikeNotes(field: string, ids: string[]): string[] {
  const firstSpellings = new Map<string, string>();
  for (const id of ids.length <= COMPARED_IDS ? ids : []) {
    const key = id.normalize("NFKC").toLowerCase().replace(/\.$/, "");
    const first = firstSpellings.get(key);
    if (first !== undefined)
      return [`The ${field} ids ${quoted(first)} and ${quoted(id)} look alike, and were kept apart.`];
    firstSpellings.set(key, id);
  }
  return [];
}
