import { type Command, InvalidArgumentError, Option } from "commander";
import { counted, formatCount } from "../../domain/wording.ts";
import { type FileReport, type ImportOptions, type ImportReport, importFiles } from "../../import/import-files.ts";
import { DATE_ORDERS, FIELDS, STAY_DEFAULTS } from "../../import/options.ts";
import type { TrackReport } from "../../import/stays/tracks.ts";
import { openStore } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { type CommonOptions, decimalNumber, defineCommand } from "../options.ts";
import { printResult } from "../output.ts";

export interface ReadingFlags extends Omit<ImportOptions, "columns" | "maxRejectedPercent"> {
  column?: ImportOptions["columns"];
  maxRejected?: number;
}

function fieldAndHeader(text: string, earlier: ImportOptions["columns"]): ImportOptions["columns"] {
  const field = FIELDS.find((name) => text.toLowerCase().startsWith(`${name}=`));
  if (!field) throw new InvalidArgumentError(`Give FIELD=HEADER, where FIELD is one of ${FIELDS.join(", ")}.`);
  return { ...earlier, [field]: text.slice(field.length + 1) };
}

/** The flags that say how to read files of visits, for every command that reads them. */
export function withReadingFlags(command: Command): Command {
  return command
    .option("--places <file>", "a table of places, which fills in names, categories and coordinates")
    .option("--tz <zone>", "the time zone of rows with no offset (default: the zone at their coordinates)")
    .option("--column <field=header>", `which column holds a field: ${FIELDS.join(", ")}`, fieldAndHeader)
    .option("--user <id>", 'whose visits they are, for a file with no user column (default: "me")')
    .addOption(new Option("--date-order <order>", "settles dates such as 03/04/2012").choices(DATE_ORDERS))
    .addOption(
      new Option("--clock <clock>", "utc: times with no offset are UTC; local: a Z is false").choices(["utc", "local"]),
    )
    .option("--day-zero <date>", "the date of day 0, for a file that counts days")
    .addOption(
      new Option("--rows <kind>", "what a table of times and coordinates holds (default: told from it)").choices([
        "visits",
        "fixes",
      ]),
    )
    .option(
      "--stay-radius <metres>",
      `in a track, how far a stay may reach (default: ${STAY_DEFAULTS.stayRadius})`,
      decimalNumber,
    )
    .option(
      "--stay-minutes <minutes>",
      `in a track, the shortest stay (default: ${STAY_DEFAULTS.stayMinutes})`,
      decimalNumber,
    )
    .option("--encoding <name>", "the text encoding (default: detected)")
    .option("--max-rejected <percent>", "refuse a file with a larger share of bad rows (default: 2)", decimalNumber);
}

export function readingOptions(flags: ReadingFlags): ImportOptions {
  const { places, tz, column, user, dateOrder, clock, dayZero, rows, stayRadius, stayMinutes, encoding, maxRejected } =
    flags;
  const same = { places, tz, user, dateOrder, clock, dayZero, rows, stayRadius, stayMinutes, encoding };
  return { ...same, columns: column, maxRejectedPercent: maxRejected };
}

const SHOWN = 10;

function firstFew<T>(items: T[], describe: (item: T) => string): string[] {
  const more = items.length > SHOWN ? [`… and ${items.length - SHOWN} more, which --json lists.`] : [];
  return [...items.slice(0, SHOWN).map(describe), ...more];
}

function describeFile({
  file,
  format,
  encoding,
  columns,
  unusedColumns,
  timeZone,
  dateOrder,
  rows,
  notes,
}: FileReport): string {
  return [
    `${file}: ${format}${encoding ? ` in ${encoding}` : ""}, ${counted(rows, "row")}`,
    `Columns: ${Object.entries(columns)
      .map(([field, header]) => `${field}=${header}`)
      .join(", ")}`,
    ...(unusedColumns.length > 0 ? [`Not used: ${unusedColumns.slice(0, 30).join(", ")}`] : []),
    `Time zone: ${timeZone}${dateOrder ? `. Date order: ${dateOrder}` : ""}`,
    ...notes,
  ].join("\n  ");
}

function describeTracks({ fixes, inaccurate, wild, stays, stayRadius, stayMinutes }: TrackReport): string {
  const unused =
    inaccurate + wild > 0 ? ` (not used: ${formatCount(inaccurate)} inaccurate, ${formatCount(wild)} wild)` : "";
  return `Found ${counted(stays, "stay")} in ${formatCount(fixes)} fixes${unused}, each at least ${stayMinutes} minutes (--stay-minutes) within ${stayRadius} m (--stay-radius).`;
}

function describe(report: ImportReport): string {
  const { imported, rows, duplicates, rejected, users, places, from, to, placeTable, rejections, rejectsFile } = report;
  const changed = (["extended", "replaced"] as const)
    .map((key) => (report[key] > 0 ? `, ${key}: ${formatCount(report[key])}` : ""))
    .join("");
  const noun = report.files.every(({ kind }) => kind === "visits") ? "rows" : "stays";
  const [a, b, c, d, e, f] = [imported, rows, duplicates, rejected, users, places].map(formatCount);
  return [
    ...firstFew(report.files, describeFile),
    ...(report.tracks ? [describeTracks(report.tracks)] : []),
    ...report.notes,
    ...firstFew(report.passedOver, ({ file, reason }) => `Passed over: ${file} ${reason}.`),
    ...(placeTable ? [`The table of places describes ${formatCount(placeTable.matched)} of the ${f} visited.`] : []),
    ...rejections.slice(0, SHOWN).map(({ file, line, cause }) => `Rejected: ${file}:${line}: ${cause}`),
    ...(rejections.length > 0
      ? [rejectsFile ? `All rejected rows are in ${rejectsFile}.` : "--rejects FILE saves them all."]
      : []),
    `This is import ${report.id}. "whither imports undo ${report.id}" takes it back.`,
    `Imported ${a} of ${b} ${noun} (duplicates: ${c}, rejected: ${d}${changed}). Users: ${e}. Places: ${f}. From ${from} to ${to}.`,
  ].join("\n");
}

export const command = withReadingFlags(defineCommand("import", "add visits from files, folders, .gz and .zip"))
  .argument(
    "<files...>",
    "visits, trips or GPS tracks: CSV, JSON, Parquet, xlsx, GPX, or an export of Google Timeline, Swarm and others",
  )
  .option("--rejects <file>", "where to write rejected rows (default: rejected.csv in the workspace)")
  .option("--overwrite", "let --rejects replace a file of another kind")
  .option("--replace", "remove every stored visit that the files retell, and take the files' version")
  .option("--keep-both", "import visits that retell stored ones, and keep those too")
  .action(async (files: string[], flags: CommonOptions & ReadingFlags) => {
    let store: Store | undefined;
    const { rejects, overwrite, replace, keepBoth } = flags;
    async function open(create: boolean) {
      store = await openStore(flags.workspace, { create });
      return store;
    }
    try {
      printResult(
        flags,
        await importFiles(open, files, { ...readingOptions(flags), rejects, overwrite, replace, keepBoth }),
        describe,
      );
    } finally {
      await store?.close();
    }
  });
