import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { parseInput, WhitherError } from "../core/errors.ts";
import { type QueryInput, queryInputSchema } from "../core/query.ts";

/** A line may carry fields of the caller's own, such as the answer; they are dropped here. */
const lineSchema = queryInputSchema.strip();

export function parseJson(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new WhitherError("invalid-input", `${subject} is not JSON.`, "Give one JSON object, on one line.", { cause });
  }
}

/** Reads JSON Lines from a file, or from stdin for "-". Every line is checked before any is answered. */
export async function readQueries(path: string): Promise<QueryInput[]> {
  const bytes = path === "-" ? await buffer(process.stdin) : await readFile(path);
  if (!isUtf8(bytes)) throw new WhitherError("invalid-file", `${path} is not in UTF-8.`, "Save it as that.");
  const text = new TextDecoder().decode(bytes);
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    const subject = `${path}, line ${at + 1},`;
    return line.trim() === "" ? [] : [parseInput(lineSchema, parseJson(line, subject), subject, "invalid-file")];
  });
}
