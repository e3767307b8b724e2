import { stat } from "node:fs/promises";
import { parse as parseExactly } from "lossless-json";
import { messageOf } from "../../domain/errors.ts";
import { tooLargeToHold } from "../files/sources.ts";
import type { Text } from "../files/text.ts";
import { hasRole } from "../header-names.ts";
import type { Settings } from "../options.ts";
import { badFile, LIMITS } from "../refusals.ts";
import type { Rows, Table } from "../table.ts";
import { appTable, isAppExport } from "./apps.ts";
import { tableIn } from "./json-shapes.ts";
import { Flattener, isObject, type Json, streamedRows, tooDeep } from "./records.ts";

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;
const TOO_DEEP = new RegExp(String.raw`(?:\[\s*|\{\s*"[^"]{0,99}"\s*:\s*){${LIMITS.nesting + 1}}`);

/** Strings, to be passed over, then what people and Python add to JSON: comments, fences, last commas and NaN. */
const LIBERTIES = /("[^"\\]*(?:\\.[^"\\]*)*")|\/\/.*|^```.*|,(?=\s*(?:[\]}]|(?![\s\S])))|(NaN|-?Infinity)/gm;

/** Whole numbers too long for a double, which are ids, keep their digits. */
function parseStrictly(text: string): unknown {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  return parseExactly(text, null, (digits) => (/^-?\d{16,}$/.test(digits) ? digits : Number(digits)));
}

function parseJson(name: string, text: string): unknown {
  if (TOO_DEEP.test(text)) throw tooDeep(name);
  try {
    return parseStrictly(text);
  } catch {
    // Spaces keep every position as it was, for the message if this fails too.
    return parseStrictly(
      text.replace(LIBERTIES, (all, string, word) => string ?? (word ? `"${word}"` : " ".repeat(all.length))),
    );
  }
}

const isRemark = (line: string) => /^\s*($|\/\/|```)/.test(line);

/** OwnTracks Recorder puts a time and a topic before each line's JSON. */
export const LOG_PREFIX = /^\s*\d{4}-\d\d-\d\dT[\d:]+Z\s+\S+\s+(?=\{)/;

function parseLine(name: string, line: string): Json | undefined {
  try {
    const record = parseJson(name, line.replace(LOG_PREFIX, ""));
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
        if (!record) return [isRemark(json) ? [] : [...flattener.cells({}), json]];
        // Overland posts its fixes in batches, and a server logs each batch as a line.
        return (
          Array.isArray(record.locations) && !hasRole(Object.keys(record), "time") ? record.locations : [record]
        ).map((one) => flattener.cells(one));
      });
      yield { cells: cells.flat(), lines: cells.flatMap((rows) => Array<number>(rows.length).fill(line++)) };
    }
  }
  // A field can first appear on the last line, so all are seen before the header is taken.
  for await (const _ of rows());
  return { name, format: "JSON Lines", unit: "line", header: flattener.header, rows };
}

/** A smaller document is parsed whole, which forgives comments and last commas. */
const STREAMED_CHARS = 4 * 1024 ** 2;
/** The list that a document is, or that it opens with, after any plain values. */
const FIRST_LIST = /^\s*(?:\{[^[]{0,2000}?"(locations|features|points|data)"\s*:\s*)?\[\s*\{/;

/** A large list of positions, which is read a piece at a time. Undefined for any other document. */
async function streamedTable(text: Text, start: string): Promise<Table | undefined> {
  const { name } = text.source;
  const [opening, key] = FIRST_LIST.exec(start) ?? [];
  if (opening === undefined || opening.split("{").length - opening.split("}").length > (key ? 2 : 1)) return undefined;
  let chars = 0;
  for await (const chunk of text.chunks()) {
    chars += chunk.length;
    if (chars > STREAMED_CHARS) break;
  }
  if (chars <= STREAMED_CHARS || !/"(lat|coordinates)/i.test(start)) return undefined;
  const { streamedList } = await import("./json-stream.ts");
  const stream = () => streamedList(text, key);
  let first: unknown[] = [];
  try {
    for await (first of stream()) break;
  } catch {
    return undefined;
  }
  const app = appTable(name, key ? { [key]: first } : first, stream);
  if (app) return app.known?.rows === "fixes" ? app : undefined;
  const flattener = new Flattener(name);
  const rows = streamedRows(stream, (record) => flattener.cells(record));
  for (const record of first) flattener.cells(record);
  const { header } = flattener;
  if (!hasRole(header, "time", "date") || !hasRole(header, "lat", "point") || hasRole(header, "place", "name"))
    return undefined;
  // A field can first appear in the last record, so all are seen before the header is taken.
  for await (const _ of rows());
  return { name, format: "JSON", unit: "record", header: flattener.header, rows };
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
export async function jsonTable(text: Text, start: string, given: Settings["columns"]): Promise<Table | undefined> {
  const { name } = text.source;
  const linesOf = (json: string) => json.split(/[\r\n]/).filter((line) => !isRemark(line));
  if (LOG_PREFIX.test(start))
    return { ...(await linesTable(text)), owner: /(?:^|\/)rec\/([^/]+)\/[^/]+\/[^/]+$/.exec(name)?.[1] };
  const lines = linesOf(start).slice(0, 3);
  const oneEach = lines.length > 1 && /^\s*\{.*[^[\s]\s*$/.test(lines[0]!) && /^\s*\{/.test(lines[1]!);
  const first = oneEach ? lines.flatMap((line) => parseLine(name, line) ?? []) : [];
  if (first.length > 0 && !isAppExport(first)) return linesTable(text);
  const streamed = first.length > 0 ? undefined : await streamedTable(text, start);
  if (streamed) return streamed;
  const whole = await wholeText(text);
  let document: unknown;
  try {
    document = parseJson(name, first.length > 0 ? `[${linesOf(whole).join()}]` : whole);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(name);
    if (!(error instanceof SyntaxError)) throw error;
    const position = Number(
      /position (\d+)/.exec(error.message)?.[1] ?? (/end of/.test(error.message) ? whole.length : Number.NaN),
    );
    const where = position >= 0 ? ` at line ${whole.slice(0, position).split("\n").length}` : "";
    throw badFile(
      `${name} is not valid JSON${where} (${messageOf(error).replace(/\s+/g, " ")}).`,
      "If it was cut short, export it again.",
    );
  }
  const table = appTable(name, document) ?? tableIn(name, document, given);
  // Every file of a Swarm export is wrapped in this way: tips, photos and the app's own guesses at visits.
  const aside = isObject(document) && Object.keys(document).sort().join() === "count,items";
  return table && { ...table, aside };
}
