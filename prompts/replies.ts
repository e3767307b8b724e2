import { z } from "zod";
import type { Reading } from "../src/domain/prompt.ts";

/** How a model must answer, and how the answer is read. */
export interface ReplyForm<T> {
  /** The fields in words, because some servers ignore the schema. Small models would copy an example. */
  form: string;
  schema: z.ZodType;
  maxTokens: number;
  read(text: string): Reading<T>;
}

/** Models wrap JSON in code fences and courtesies. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}

export function jsonReply<Schema extends z.ZodType, T>(
  { form, schema, maxTokens }: { form: string; schema: Schema; maxTokens: number },
  interpret: (reply: z.output<Schema>) => Reading<T>,
): ReplyForm<T> {
  return {
    form,
    schema,
    maxTokens,
    read(text) {
      const json = parseJson(text);
      if (json === undefined) return { fault: "the reply was not valid JSON" };
      const { data, error } = schema.safeParse(json);
      const [issue] = error?.issues ?? [];
      return issue ? { fault: `${issue.path.join(".")}: ${issue.message}` } : interpret(data as z.output<Schema>);
    },
  };
}

// The bounds below are metadata: a server may enforce them, and at home a reply that oversteps one is mended.

/** Text on one line, cut to `most` characters. */
export function prose(most: number) {
  return z
    .string()
    .overwrite((text) => [...text.replace(/[\s\p{Cc}]+/gu, " ").trim()].slice(0, most).join(""))
    .meta({ maxLength: most });
}

/** The number of one of `count` options. It is asked for as "#3", which models copy best, and 3 is taken too. */
export function choice(count: number) {
  return z
    .preprocess((value) => (typeof value === "string" ? Number(value.replace("#", "")) : value), z.number())
    .meta({ type: "string", enum: Array.from({ length: count }, (_, index) => `#${index + 1}`) });
}

export function listOf<Item extends z.ZodType>(item: Item, count: number) {
  return z.array(item).meta({ minItems: count, maxItems: count });
}

/**
 * The options that the numbers name, each once. Invented and repeated numbers are dropped, so nothing outside
 * `options` can come out. With fewer than half of `wanted` left, the reply is unusable.
 */
export function chosen<Option>(numbers: number[], options: readonly Option[], wanted: number): Reading<Option[]> {
  const real = numbers.filter((number) => options[number - 1] !== undefined);
  const kept = [...new Set(real)].slice(0, wanted);
  const slips = Object.entries({
    invented: numbers.length - real.length,
    repeated: real.length - new Set(real).size,
    missing: wanted - numbers.length,
  })
    .filter(([, count]) => count > 0)
    .map(([slip, count]) => `${count} ${slip}`)
    .join(", ");
  if (kept.length < wanted / 2) {
    return { fault: `it needs ${wanted} different numbers from 1 to ${options.length} (${slips})` };
  }
  return { value: kept.map((number) => options[number - 1]!), ...(slips && { mended: slips }) };
}

export function mapReading<From, To>(reading: Reading<From>, convert: (value: From) => To): Reading<To> {
  return "fault" in reading ? reading : { ...reading, value: convert(reading.value) };
}

/** `{"<field>": [numbers]}`: the best `most` of the options, in order. */
export function rankedReply<Option>(field: string, options: readonly Option[], most: number): ReplyForm<Option[]> {
  const wanted = Math.min(most, options.length);
  return jsonReply(
    {
      form: `"${field}" lists the numbers of ${wanted} different ${field}, likeliest first`,
      schema: z.object({ [field]: listOf(choice(options.length), wanted) }),
      maxTokens: 24 + 8 * wanted,
    },
    (reply) => chosen(reply[field]!, options, wanted),
  );
}

/** `{"<field>": "text"}`. */
export function writtenReply(field: string, words: number): ReplyForm<string> {
  return jsonReply(
    {
      form: `"${field}" is the ${field} in a string of at most ${words} words`,
      schema: z.object({ [field]: prose(7 * words) }),
      maxTokens: 24 + 3 * words,
    },
    (reply): Reading<string> => (reply[field] ? { value: reply[field] } : { fault: `the ${field} was empty` }),
  );
}
