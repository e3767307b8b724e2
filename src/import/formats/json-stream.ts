import { Tokenizer, TokenParser } from "@streamparser/json";
import { messageOf } from "../../domain/errors.ts";
import type { Text } from "../files/text.ts";
import { badFile, formatBytes, LIMITS, pastLimit } from "../refusals.ts";

class ExactTokenizer extends Tokenizer {
  /** Whole numbers too long for a double, which are ids, keep their digits. */
  protected override parseNumber(digits: string): number {
    return (digits.length > 15 && /^-?\d+$/.test(digits) ? digits : Number(digits)) as number;
  }
}

/** The items of one list in a JSON document of any size: the list under `key`, or the document itself. */
export async function* streamedList(text: Text, key: string | undefined): AsyncIterable<unknown[]> {
  const { name } = text.source;
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ paths: [key === undefined ? "$.*" : `$.${key}.*`], keepStack: false });
  let items: unknown[] = [];
  let unbroken = 0;
  tokenizer.onToken = (token) => parser.write(token);
  parser.onValue = ({ value }) => items.push(value);
  function parsed(step: () => void): unknown[] {
    try {
      step();
    } catch (error) {
      throw badFile(
        `${name} is not valid JSON (${messageOf(error).slice(0, 100)}).`,
        "If it was cut short, export it again.",
      );
    }
    const batch = items;
    items = [];
    return batch;
  }
  for await (const chunk of text.chunks()) {
    const batch = parsed(() => tokenizer.write(chunk));
    unbroken = batch.length > 0 ? 0 : unbroken + chunk.length;
    if (unbroken > LIMITS.lineChars) {
      throw pastLimit(`${name} has a record past the limit of ${formatBytes(LIMITS.lineChars)}.`, "Export it again.");
    }
    if (batch.length > 0) yield batch;
  }
  yield parsed(() => parser.isEnded || parser.end());
}
