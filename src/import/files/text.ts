import { isAscii } from "node:buffer";
import { detect } from "chardet";
import iconv from "iconv-lite";
import { badFile, formatBytes, LIMITS, pastLimit } from "../refusals.ts";
import type { Source } from "./sources.ts";

/** A source as text. */
export class Text {
  readonly source: Source;
  /** Unknown until a byte outside ASCII has been read, as all the candidates agree up to there. */
  encoding: string | undefined;

  constructor(source: Source, encoding: string | undefined) {
    this.source = source;
    this.encoding = encoding;
  }

  async *chunks(): AsyncIterable<string> {
    let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
    for await (const bytes of this.source.bytes()) {
      if (!isAscii(bytes)) this.encoding ??= detect(bytes) ?? "unknown";
      if (this.encoding && !decoder) {
        if (!iconv.encodingExists(this.encoding)) {
          throw badFile(`The text encoding of ${this.source.name} is not clear.`, "Name it with --encoding.");
        }
        decoder = iconv.getDecoder(this.encoding);
      }
      yield decoder ? decoder.write(bytes) : bytes.toString("latin1");
    }
    yield decoder?.end() ?? "";
  }

  /** Runs of whole lines, joined by "\n" whatever the file used, with no line end after the last. */
  async *blocks(): AsyncIterable<string> {
    let rest = "";
    for await (const chunk of this.chunks()) {
      // A "\r" at the very end stays as it is, in case its "\n" is in the next chunk.
      let text = rest + chunk;
      if (text.includes("\r")) text = text.replace(/\r\r?\n|\r(?!$)/g, "\n");
      const end = text.lastIndexOf("\n");
      if ((end < 0 ? text.length : text.indexOf("\n")) > LIMITS.lineChars) {
        const cause = `${this.source.name} has a line past the limit of ${formatBytes(LIMITS.lineChars)}.`;
        throw pastLimit(cause, "Check that it is a table with one visit on each line.");
      }
      rest = text.slice(end + 1);
      if (end >= 0) yield text.slice(0, end);
    }
    if (rest !== "") yield rest.replace(/\r$/, "");
  }
}

/** The start of a text, to tell its format by. */
export async function startOf(chunks: AsyncIterable<string>, separator = ""): Promise<string> {
  let start = "";
  for await (const chunk of chunks) {
    start += chunk + separator;
    if (start.length > 32_768) break;
  }
  return start;
}
