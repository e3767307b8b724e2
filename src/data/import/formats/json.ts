import { stat } from "node:fs/promises";
import { parse as parseExactly } from "lossless-json";
import { messageOf } from "../../../core/errors.ts";
import { tooLargeToHold } from "../files/sources.ts";
import type { Text } from "../files/text.ts";
import { rolesOf } from "../header-names.ts";
import type { Settings } from "../options.ts";
import { badFile, LIMITS, NotVisits } from "../refusals.ts";
import type { Rows, Table } from "../table.ts";
import { appTable, isAppExport, refuseByStart } from "./apps.ts";
import { gridTable } from "./grid.ts";
import { cellOf, Flattener, isObject, type Json, recordsTable, tooDeep } from "./records.ts";

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;
const TOO_DEEP = new RegExp(String.raw`(?:\[\s*|\{\s*"[^"]{0,99}"\s*:\s*){${LIMITS.jsonDepth + 1}}`);

/** Whole numbers too long for a double, which are ids, keep their digits. */
function parseJson(name: string, text: string): unknown {
  if (TOO_DEEP.test(text)) throw tooDeep(name);
  if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  return parseExactly(text, null, (digits) => (/^-?\d{16,}$/.test(digits) ? digits : Number(digits)));
}

function parseLine(name: string, line: string): Json | undefined {
  try {
    const record = parseJson(name, line);
    return isObject(record) ? record : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

async function linesTable(text: Text): Promise<Table> {
  const { name } = text.source;
  const flattener = new Flattener(name);
  async function* rows(): AsyncIterable<Rows> {
    let line = 1;
    for await (const block of text.blocks()) {
      const cells = block.split("\n").map((json) => {
        const record = parseLine(name, json);
        // A broken line gets a cell past the last column, which has it rejected as a malformed row.
        return record ? flattener.cells(record) : json.trim() === "" ? [] : [...flattener.cells({}), json];
      });
      yield { cells, lines: cells.map(() => line++) };
    }
  }
  // A field can first appear on the last line, so all are seen before the header is taken.
  for await (const _ of rows());
  return { name, format: "JSON Lines", unit: "line", header: flattener.header, rows };
}

function tablesIn(name: string, value: unknown, given: Settings["columns"], depth = 1): Table[] {
  if (depth > LIMITS.jsonDepth) throw tooDeep(name);
  const isTime = (key: string) =>
    key === given.time || rolesOf(key).has("time") || (key !== "data" && rolesOf(key).has("date"));
  const isList = (inner: unknown): inner is Json[] => Array.isArray(inner) && isObject(inner[0]);
  const records = (list: unknown[]) => [recordsTable(name, "JSON", list)];
  const grid = (rows: unknown[]) => [
    gridTable(
      name,
      "JSON",
      rows.map((row) => [row].flat().map(cellOf)),
      given,
    ),
  ];
  const holdsVisits = (inner: unknown) => isList(inner) && Object.keys(inner[0]!).some(isTime);

  if (Array.isArray(value)) {
    if (Array.isArray(value[0])) return isList(value[0]) ? records(value.flat()) : grid(value);
    // People, each with a list of visits.
    const key = value.flatMap((item) =>
      isObject(item) ? Object.keys(item).filter((own) => holdsVisits(item[own])) : [],
    )[0];
    if (key === undefined || Object.keys(value[0] ?? {}).some(isTime)) return isList(value) ? records(value) : [];
    return records(
      value.flatMap(({ [key]: visits = [], ...owner }) =>
        [visits].flat().map((visit) => ({ ...ownerOf(owner), ...visit })),
      ),
    );
  }
  if (!isObject(value)) return [];
  const entries = Object.entries(value);
  // The layouts of pandas: "split", "columns" and "index". The last is also how document stores export.
  if (Array.isArray(value.columns) && Array.isArray(value.data)) return grid([value.columns, ...value.data]);
  if (
    entries.some(([key]) => isTime(key)) &&
    entries.every(([, inner]) => typeof inner === "object" && inner && !isList(inner))
  ) {
    const index = Object.keys(entries[0]![1] as Json);
    return records(index.map((at) => Object.fromEntries(entries.map(([key, column]) => [key, (column as Json)[at]]))));
  }
  if (entries.length > 0 && entries.every(([, inner]) => isObject(inner) && Object.keys(inner).some(isTime))) {
    return records(Object.values(value));
  }
  const lists = entries.filter(([, inner]) => holdsVisits(inner));
  if (lists.length > 1) {
    const reason = `has more than one list that could be the visits: ${lists
      .slice(0, 5)
      .map(([key]) => JSON.stringify(key))
      .join(", ")}`;
    throw new NotVisits(name, reason, "Save one list of records, each with its user.", false);
  }
  // A user named beside the list is the user of all its visits.
  const owner = Object.fromEntries(entries.filter(([key]) => rolesOf(key).has("user")));
  if (lists[0]) return records((lists[0][1] as Json[]).map((visit) => ({ ...owner, ...visit })));
  if (entries.some(([key]) => isTime(key)) && !entries.some(([, inner]) => isList(inner) && inner.length > 1))
    return records([value]);
  return entries.flatMap(([, inner]) => tablesIn(name, inner, given, depth + 1));
}

/** In a record that holds a list of visits, "id" and "name" are the person's. */
function ownerOf({ id, name, ...owner }: Json): Json {
  return Object.keys(owner).some((key) => rolesOf(key).has("user")) ? owner : { ...owner, user: id ?? name };
}

async function wholeText(text: Text): Promise<string> {
  const { name, path } = text.source;
  if (path && (await stat(path)).size > LIMITS.wholeBytes) throw tooLargeToHold(name);
  let whole = "";
  for await (const chunk of text.chunks()) {
    if (whole.length + chunk.length > LIMITS.wholeBytes) throw tooLargeToHold(name);
    whole += chunk;
  }
  return whole;
}

/** A JSON document or JSON Lines. `start` is the beginning of its text. */
export async function jsonTables(text: Text, start: string, given: Settings["columns"]): Promise<Table[]> {
  const { name } = text.source;
  refuseByStart(name, start);
  const lines = start.trim().split(/\s*[\r\n]\s*/, 3);
  const first =
    lines.length > 1 && lines[1]!.startsWith("{") && lines[0]!.startsWith("{")
      ? lines.map((line) => parseLine(name, line)).filter(Boolean)
      : [];
  if (first.length > 0 && !isAppExport(first)) return [await linesTable(text)];
  const whole = await wholeText(text);
  let document: unknown;
  try {
    document = parseJson(name, first.length > 0 ? `[${whole.trim().replace(/\s*[\r\n]\s*/g, ",")}]` : whole);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(name);
    if (!(error instanceof SyntaxError)) throw error;
    const position = Number(
      /position (\d+)/.exec(error.message)?.[1] ?? (/end of/.test(error.message) ? whole.length : Number.NaN),
    );
    const where = position >= 0 ? ` at line ${whole.slice(0, position).split("\n").length}` : "";
    throw badFile(`${name} is not valid JSON${where} (${messageOf(error)}).`, "If it was cut short, export it again.");
  }
  const app = appTable(name, document);
  return app ? [app] : tablesIn(name, document, given);
}
