import { counted } from "../domain/wording.ts";
import { CLUSTER_RADIUS_KM } from "./clusters.ts";
import { headersOf } from "./columns.ts";
import type { Rejection, Tally } from "./each-row.ts";
import type { Role } from "./header-names.ts";
import type { DateOrder, Settings } from "./options.ts";
import { quoted } from "./refusals.ts";
import type { Survey } from "./survey.ts";
import { DEFAULT_USER, type Noticed, type ZoneSource } from "./visit-reader.ts";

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
  rows: number;
  rejected: number;
  /** Entries that were never visits: journeys, totals, remarks. They are not among `rows`. */
  skipped: number;
  /** Reduced modes, and assumptions that a flag can change. */
  notes: string[];
}

/** `rows` is `imported` + `duplicates` + `rejected`. `users`, `places` and the span are those of the files. */
export interface ImportReport {
  rows: number;
  imported: number;
  duplicates: number;
  rejected: number;
  users: number;
  places: number;
  from: string;
  to: string;
  files: FileReport[];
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

function zoneWords({ zones }: Noticed, { tz }: Settings): string {
  const words: Record<ZoneSource, string> = {
    offset: "the rows' own offsets",
    tz: `${tz} (--tz)`,
    coordinates: "the zone at each row's coordinates",
    nearby: "the user's last zone where a row has no coordinates",
    none: "unknown",
  };
  return (Object.keys(words) as ZoneSource[])
    .flatMap((source) => (zones[source] > 0 ? words[source] : []))
    .join(", else ");
}

function notesOn(
  { columns, clock, table }: Survey["plans"][number],
  noticed: Noticed,
  visits: number,
  settings: Settings,
): string[] {
  const { zones, wallClocks, atNight, atMidnight, clustered, located, categorised } = noticed;
  const unaided = settings.places === undefined;
  const notes: [applies: boolean, note: string][] = [
    [
      columns.user === undefined,
      `No user column: every visit is by the user "${settings.user ?? DEFAULT_USER}" (--user sets the id).`,
    ],
    [columns.user !== undefined && settings.user !== undefined, "--user was not used, as the rows name their users."],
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
      visits >= 20 && atNight * 3 > visits && !table.personal,
      `${atNight} of ${visits} visits fall between 01:00 and 06:00 local time. Check --clock and --tz.`,
    ],
  ];
  return notes.flatMap(([applies, note]) => (applies ? note : []));
}

export function fileReport(
  plan: Survey["plans"][number],
  tally: Tally,
  noticed: Noticed,
  settings: Settings,
): FileReport {
  const { table, columns } = plan;
  const used = Object.values(columns);
  return {
    file: table.name,
    format: plan.format,
    encoding: plan.text.encoding ?? null,
    columns: headersOf(table.header, columns),
    unusedColumns: table.header.filter((name, at) => !used.includes(at) && name.trim() !== ""),
    timeZone: zoneWords(noticed, settings),
    dateOrder: plan.dateOrder ?? null,
    rows: tally.rows,
    rejected: tally.rejected,
    skipped: tally.skipped + (table.skipped ?? 0),
    notes: notesOn(plan, noticed, tally.rows - tally.rejected, settings),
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
