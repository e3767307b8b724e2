import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { parseInput, WhitherError } from "../domain/errors.ts";
import { checkedQuerySchema, type QueryInput } from "../domain/query.ts";
import { hasRole } from "../import/header-names.ts";
import { parseJson } from "./options.ts";

/** A line may carry fields of the caller's own, such as the answer; they are dropped here. */
const lineSchema = checkedQuerySchema.strip();

/** Dropping a misnamed time would ask an open question, which sees the whole history and so the answer. */
function checkTimeName(fields: object, subject: string): void {
  const misnamed = "at" in fields ? undefined : Object.keys(fields).find((key) => hasRole([key], "time", "date"));
  if (misnamed === undefined) return;
  const remedy = 'Name it "at", or add "at": null to ask for the next visit, whenever it comes.';
  throw new WhitherError("invalid-file", `${subject} has "${misnamed}" and no "at".`, remedy);
}

function queryIn(fields: unknown, subject: string): QueryInput {
  const query = parseInput(lineSchema, fields, subject, "invalid-file");
  checkTimeName(fields as object, subject);
  return query;
}

/** Reads JSON Lines or one JSON list from a file, or from stdin for "-". All are checked before any is answered. */
export async function readQueries(path: string): Promise<QueryInput[]> {
  const bytes = path === "-" ? await buffer(process.stdin) : await readFile(path);
  if (!isUtf8(bytes)) throw new WhitherError("invalid-file", `${path} is not in UTF-8.`, "Save it as that.");
  const text = new TextDecoder().decode(bytes);
  if (/^\s*\[/.test(text)) {
    return (parseJson(text, path) as unknown[]).map((fields, at) => queryIn(fields, `${path}, item ${at + 1},`));
  }
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    const subject = `${path}, line ${at + 1},`;
    return line.trim() === "" ? [] : [queryIn(parseJson(line, subject), subject)];
  });
}
