import { createRequire } from "node:module";
import type { Locale } from "date-fns";
import { readTime } from "../../domain/time.ts";
import { DATE_ORDERS, type DateOrder } from "../options.ts";

/** A day as ms since 1970 under each order that gives a real date. A spelling that leaves no doubt has `any`. */
export type DayReadings = Partial<Record<DateOrder | "any", number>>;

/** Puts two-digit years between 1970 and 2069. */
const REFERENCE = new Date(2020, 0, 1);
const LOCALES = ["en-US", "de", "fr", "es", "it", "pt", "nl"];
const NUMERIC = { dmy: "d M y", mdy: "M d y", ymd: "y M d" };
const WORDED = ["d MMMM y", "MMMM d y", "y MMMM d"].flatMap((pattern) => [pattern, `EEEE ${pattern}`]);

/** date-fns takes longer to load than a small import takes to run, and most files never need it. */
const load = createRequire(import.meta.url);

function dayBy(pattern: string, words: string, language = "en-US"): number | undefined {
  const { parse }: typeof import("date-fns/parse") = load("date-fns/parse");
  const locale: Locale = load(`date-fns/locale/${language}`)[language.replace("-", "")];
  const date = parse(words, /\d{4}/.test(words) ? pattern : pattern.replace("y", "yy"), REFERENCE, { locale });
  const dayMs = Date.UTC(date.getFullYear(), date.getMonth(), date.getDate());
  return Number.isNaN(dayMs) || date.getFullYear() < 1000 ? undefined : dayMs;
}

/** Reads the date part of a time, such as "2012-04-03", "3/4/12" or "Tue, 3rd April 2012". */
export function readDay(text: string): DayReadings {
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return { any: readTime(text)?.wallMs };
  const words = text
    .replace(/\b(at|of|de|um|the)\b|(?<=\d)(st|nd|rd|th|er)\b|[,./年月日-]| à /gi, " ")
    .replace(/\bsept\b/i, "sep")
    // A weekday before a date in digits adds nothing.
    .replace(/^\s*\p{L}+\s+(?=\d+\s+\d+\s+\d+\s*$)/u, "")
    .replace(/^(\d{4})(\d\d)(\d\d)\s*$/, "$1 $2 $3")
    .replace(/\s+/g, " ")
    .trim();
  if (/^\d{4} \d+ \d+$/.test(words)) return { any: dayBy(NUMERIC.ymd, words) };
  if (/^\d+ \d+ \d+$/.test(words)) {
    const orders = DATE_ORDERS.filter((order) => order !== "ymd" || !/\d{3}/.test(words));
    const readings = orders.map((order) => [order, dayBy(NUMERIC[order], words)] as const);
    return Object.fromEntries(readings.filter(([, dayMs]) => dayMs !== undefined));
  }
  if (!/\p{L}{3}/u.test(words) || !/\d/.test(words)) return {};
  for (const locale of LOCALES) {
    for (const pattern of WORDED) {
      const any = dayBy(pattern, words, locale) ?? dayBy(pattern, words.replace(/(\p{L}) /gu, "$1. "), locale);
      if (any !== undefined) return { any };
    }
  }
  return {};
}
