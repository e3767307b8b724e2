import { SaxesParser } from "saxes";
import { messageOf, WhitherError } from "../../domain/errors.ts";
import type { Text } from "../files/text.ts";
import { badFile, formatBytes, LIMITS, pastLimit } from "../refusals.ts";
import { leftOut, type Rows, type Table } from "../table.ts";

/** An element that is a row, with its attributes and the text of the elements in it, by their names in lower case. */
interface XmlRecord {
  tag: string;
  line: number;
  fields: Map<string, string>;
}

const UNTIMED = leftOut("points with no time");
const localName = (name: string) => name.slice(name.indexOf(":") + 1).toLowerCase();

/** Streams the elements that `tags` name. No entity is ever expanded or fetched. */
async function* recordsIn(text: Text, tags: string[]): AsyncIterable<XmlRecord[]> {
  const { name } = text.source;
  const parser = new SaxesParser();
  let done: XmlRecord[] = [];
  let record: XmlRecord | undefined;
  let [depth, content, unbroken] = [0, "", 0];
  parser.on("opentag", (element) => {
    if (++depth > LIMITS.nesting)
      throw pastLimit(`${name} is nested past the limit of ${LIMITS.nesting} levels.`, "Export it again.");
    const tag = localName(element.name);
    content = "";
    unbroken = 0;
    if (tags.includes(tag)) record = { tag, line: parser.line, fields: new Map(Object.entries(element.attributes)) };
  });
  const onText = (part: string) => {
    content += part;
  };
  parser.on("text", onText);
  parser.on("cdata", onText);
  parser.on("closetag", (element) => {
    const tag = localName(element.name);
    depth--;
    if (record?.tag === tag) {
      done.push(record);
      record = undefined;
    } else if (record && record.fields.size < LIMITS.columns && !record.fields.has(tag))
      record.fields.set(tag, content.trim());
  });
  try {
    let begun = false;
    for await (const chunk of text.chunks()) {
      unbroken += chunk.length;
      if (unbroken > LIMITS.lineChars)
        throw pastLimit(
          `${name} has an element past the limit of ${formatBytes(LIMITS.lineChars)}.`,
          "Export it again.",
        );
      parser.write(begun ? chunk : chunk.trimStart());
      begun = true;
      yield done;
      done = [];
    }
    parser.close();
  } catch (error) {
    if (error instanceof WhitherError || (error instanceof Error && "syscall" in error)) throw error;
    throw badFile(
      `${name} is not valid XML (line ${messageOf(error).replace(/\.$/, "")}).`,
      "If it was cut short, export it again.",
    );
  }
}

interface XmlFormat {
  name: string;
  root: RegExp;
  /** The element that is a fix, and the one that is a named spot. */
  fix: string;
  spot?: string;
  lat: string;
  lon: string;
}

const FORMATS: XmlFormat[] = [
  { name: "GPX", root: /<(\w+:)?gpx[\s>]/i, fix: "trkpt", spot: "wpt", lat: "lat", lon: "lon" },
  {
    name: "TCX",
    root: /<TrainingCenterDatabase[\s>]/,
    fix: "trackpoint",
    lat: "latitudedegrees",
    lon: "longitudedegrees",
  },
];

/**
 * A track, whose waypoints name the stays in it. With no timed track, the waypoints are the visits. Undefined for XML
 * of any other kind. `start` is the beginning of its text.
 */
export async function xmlTable(text: Text, start: string): Promise<Table | undefined> {
  const { name } = text.source;
  const format = FORMATS.find(
    ({ root }) => root.test(start) || root.test(`<${/<!DOCTYPE\s+(\w+\s)/i.exec(start)?.[1]}`),
  );
  if (!format) return undefined;
  if (/<!(ENTITY|DOCTYPE[^>]*\[)/i.test(start)) {
    throw badFile(
      `${name} declares XML entities, which no ${format.name} file needs and which are never expanded.`,
      "Remove its DOCTYPE.",
    );
  }
  const { fix, spot, lat, lon } = format;
  let isTrack = false;
  // Arc writes its own visits as waypoints, and only the journeys between them as tracks.
  for await (const records of /creator="Arc\b/.test(start) ? [] : recordsIn(text, [fix])) {
    isTrack = records.some(({ fields }) => fields.get("time"));
    if (isTrack) break;
  }
  function cellsOf({ tag, fields }: XmlRecord): string[] {
    const cell = (key: string) => fields.get(key) ?? "";
    const [time, label] = [cell("time"), cell("name")];
    if (tag === fix) return time === "" ? UNTIMED : [time, cell(lat), cell(lon), "", cell("accuracy")];
    if (isTrack) return label === "" ? UNTIMED : ["", cell(lat), cell(lon), label, ""];
    return time === "" ? UNTIMED : [time, cell(lat), cell(lon), label, cell("type")];
  }
  async function* rows(): AsyncIterable<Rows> {
    for await (const records of recordsIn(text, [...(isTrack ? [fix] : []), ...(spot ? [spot] : [])])) {
      yield { cells: records.map(cellsOf), lines: records.map(({ line }) => line) };
    }
  }
  const header = ["time", "lat", "lon", "place name", isTrack ? "accuracy" : "type"];
  const known = {
    name: format.name,
    clock: "utc",
    personal: true,
    ...(isTrack && { rows: "fixes" as const }),
  } as const;
  return { name, format: isTrack ? "track" : "waypoints", unit: "line", header, known, rows };
}
