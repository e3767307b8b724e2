import { headOf, type Source } from "../files/sources.ts";
import { startOf, type Text } from "../files/text.ts";
import type { Settings } from "../options.ts";
import { NotVisits } from "../refusals.ts";
import type { Table } from "../table.ts";
import { delimitedTable, geolifeTable } from "./delimited.ts";
import { jsonTable, LOG_PREFIX } from "./json.ts";

export const SAVE_AS = "Give visits as CSV, TSV, JSON, JSON Lines, GPX, Parquet or xlsx.";

function refuseOtherFormats({ name }: Source, head: Buffer): void {
  const refuse = (reason: string, remedy = SAVE_AS) => new NotVisits(name, reason, remedy, false);
  if (head.toString("hex", 0, 4) === "d0cf11e0") throw refuse("is an old or password-protected Office file");
  if (head.toString("latin1", 257, 262) === "ustar")
    throw refuse("is a tar archive", "Unpack it and import the folder.");
  // No table has so many control bytes. Those of UTF-16 text follow its byte-order mark.
  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length;
  if (controls * 50 > Math.max(100, head.length) && !/^(fffe|feff)/.test(head.toString("hex", 0, 2))) {
    throw refuse("is not text, nor any format that holds visits", `${SAVE_AS} For UTF-16 text, add --encoding utf-16.`);
  }
}

const ON_THE_PHONE =
  "Google now keeps Timeline on the phone, and Takeout has only its settings. Export Timeline.json from the phone " +
  "(Android: Settings, Location, Timeline. iPhone: Google Maps, Settings, Location & privacy) and import that.";

/** Files that come with exports and hold no visits, told by the start of their text. */
const NO_VISITS: [start: RegExp, reason: string, remedy: string][] = [
  [
    /^\s*\{[\s\S]*"(deviceSettings|gaiaId|timelineEnabled)"\s*:/,
    "is a Google Timeline settings file, with no visits",
    ON_THE_PHONE,
  ],
  [/^\s*\{\s*"timelineEdits"/, "lists edits to a Google Timeline, and not its visits", ON_THE_PHONE],
  [/^(?=[^,;\t]{0,99}\bencrypted\b).{0,200}\btimeline\b/i, "is a note about a Google Timeline's backups", ON_THE_PHONE],
  [
    /^\s*\{[\s\S]*"including_types"\s*:/,
    "is a LibCity settings file, with no visits",
    "Import the .dyna file beside it.",
  ],
];

function refuseByStart(name: string, start: string): void {
  const [, reason, remedy] = NO_VISITS.find(([pattern]) => pattern.test(start)) ?? [];
  if (reason) throw new NotVisits(name, reason, remedy!);
}

/** The tables in a file, whose format is told by its content and never by its name. */
export async function tablesOf(text: Text, settings: Settings): Promise<Table[]> {
  const { source } = text;
  if (source.workbook) return (await import("./workbook.ts")).workbookTables(source, settings.columns);
  const head = await headOf(source);
  if (head.toString("latin1", 0, 4) === "PAR1") return [await (await import("./parquet.ts")).parquetTable(source)];
  if (!settings.encoding) refuseOtherFormats(source, head);
  const start = await startOf(text.chunks());
  if (start.trim() === "" && start.length < 32_768) throw new NotVisits(source.name, "is empty", "Export it again.");
  refuseByStart(source.name, start);
  if (/^\s*<[?!a-z]/i.test(start) && /<\/|\/>|^\s*<(\?xml|!DOCTYPE|gpx)/i.test(start)) {
    const xml = await (await import("./xml.ts")).xmlTable(text, start);
    if (xml) return [xml];
    throw new NotVisits(source.name, "is XML or HTML, and neither GPX nor TCX", SAVE_AS, false);
  }
  const geolife = geolifeTable(text, start);
  if (geolife) return [geolife];
  if (!LOG_PREFIX.test(start) && !/^\s*((\/\/|```)[^\r\n]*[\r\n]\s*){0,20}(\{|\[\s*([[\]{"\d/]|$))/.test(start))
    return [await delimitedTable(text, settings.columns)];
  const table = await jsonTable(text, start, settings.columns);
  if (table) return [table];
  throw new NotVisits(
    source.name,
    "is JSON with no list of visits in it",
    "Give records with a user, a place and a time.",
    false,
  );
}
