import { type Command, InvalidArgumentError, Option } from "commander";
import { counted, formatCount } from "../../domain/wording.ts";
import { type FileReport, type ImportOptions, type ImportReport, importFiles } from "../../import/import-files.ts";
import { DATE_ORDERS, FIELDS } from "../../import/options.ts";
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
    .option("--encoding <name>", "the text encoding (default: detected)")
    .option("--max-rejected <percent>", "refuse a file with a larger share of bad rows (default: 2)", decimalNumber);
}

export function readingOptions(flags: ReadingFlags): ImportOptions {
  const { places, tz, column, user, dateOrder, clock, encoding, maxRejected, rejects } = flags;
  return { places, tz, columns: column, user, dateOrder, clock, encoding, maxRejectedPercent: maxRejected, rejects };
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
  skipped,
  notes,
}: FileReport): string {
  const others = skipped > 0 ? `, and ${formatCount(skipped)} other entries that are not visits` : "";
  return [
    `${file}: ${format}${encoding ? ` in ${encoding}` : ""}, ${counted(rows, "row")}${others}`,
    `Columns: ${Object.entries(columns)
      .map(([field, header]) => `${field}=${header}`)
      .join(", ")}`,
    ...(unusedColumns.length > 0 ? [`Not used: ${unusedColumns.slice(0, 30).join(", ")}`] : []),
    `Time zone: ${timeZone}${dateOrder ? `. Date order: ${dateOrder}` : ""}`,
    ...notes,
  ].join("\n  ");
}

function describe(report: ImportReport): string {
  const { imported, rows, duplicates, rejected, users, places, from, to, placeTable, rejections, rejectsFile } = report;
  const [a, b, c, d, e, f] = [imported, rows, duplicates, rejected, users, places].map(formatCount);
  return [
    ...firstFew(report.files, describeFile),
    ...report.notes,
    ...firstFew(report.passedOver, ({ file, reason }) => `Passed over: ${file} ${reason}.`),
    ...(placeTable ? [`The table of places describes ${formatCount(placeTable.matched)} of the ${f} visited.`] : []),
    ...rejections.slice(0, SHOWN).map(({ file, line, cause }) => `Rejected: ${file}:${line}: ${cause}`),
    ...(rejections.length > 0
      ? [rejectsFile ? `All rejected rows are in ${rejectsFile}.` : "--rejects FILE saves them all."]
      : []),
    `Imported ${a} of ${b} rows (duplicates: ${c}, rejected: ${d}). Users: ${e}. Places: ${f}. From ${from} to ${to}.`,
  ].join("\n");
}

export const command = withReadingFlags(defineCommand("import", "add visits from files, folders, .gz and .zip"))
  .argument("<files...>", "CSV, TSV, JSON, JSON Lines, Parquet, xlsx, or an export of Google Timeline or Swarm")
  .option("--rejects <file>", "where to write rejected rows (default: rejected.csv in the workspace)")
  .action(async (files: string[], flags: CommonOptions & ReadingFlags) => {
    let store: Store | undefined;
    async function open() {
      store = await openStore(flags.workspace);
      return store;
    }
    try {
      printResult(flags, await importFiles(open, files, readingOptions(flags)), describe);
    } finally {
      await store?.close();
    }
  });
