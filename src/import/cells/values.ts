import type { Point } from "../../domain/geo.ts";
import { oneSpelling } from "../../domain/spelling.ts";
import { BadRow, quoted } from "../refusals.ts";

/** How databases, pandas, R and spreadsheets write "nothing". "NA" and "None" are left alone: they can be names. */
const NOTHING = new Set(["", "NaN", "nan", "NaT", "<NA>", "null", "NULL", "\\N", "n/a", "N/A", "#N/A"]);
const NO_NUMBER = /^(na|none|nil|unknown|[-–—?])$/i;

export function isMissing(cell: string): boolean {
  return NOTHING.has(cell.trim());
}

export function isMissingNumber(cell: string): boolean {
  return isMissing(cell) || NO_NUMBER.test(cell.trim());
}

/** The two ways of keeping a spreadsheet from evaluating a cell. `export` uses the second. */
const GUARDED = /^="(.*)"$|^'('*[=+@-].*)/;

/** Null where the cell says nothing. */
export function readText(cell: string): string | null {
  const spelled = oneSpelling(cell);
  const text = spelled[0] === "=" || spelled[0] === "'" ? oneSpelling(spelled.replace(GUARDED, "$1$2")) : spelled;
  return text.length <= 4 && NOTHING.has(text) ? null : text;
}

/** The first name in a list of categories, as Gowalla and Foursquare print them, or the first of a list of names. */
const LISTED_NAME = /^\[.*?["']name["']:\s*u?(["'])(.*?)\1\s*[,;}]|^\[\s*u?(["'])(.*?)\3\s*[,\]]/;

export function readCategory(cell: string): string | null {
  if (!cell.startsWith("[")) return readText(cell);
  const [listed, , named, , first] = LISTED_NAME.exec(cell.slice(0, 2000)) ?? [];
  return cell === "[]" ? null : readText(listed ? (named ?? first)! : cell);
}

export const THOUSANDS = /^[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*$/;
export const ungrouped = (text: string) => text.replace(/\D/g, "");

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const DEGREES = /^([NSEW+-]?)([\d.]+)[°º]?(?:([\d.]+)['′](?:([\d.]+)(?:"|′′|''))?)?([NSEW-]?)$/i;

/** A number as typed in any locale: a decimal comma, a typographic minus, accountants' brackets. NaN otherwise. */
export function typedNumber(cell: string): number {
  const text = cell.normalize("NFKC").trim().replace(/^'/, "").replace(/[−–]/, "-").replace(",", ".");
  const signed = text.replace(/^\((.*)\)$|^(.*)-$/, "-$1$2");
  return signed.length < 64 && DECIMAL.test(signed) ? Number(signed) : Number.NaN;
}

/** Degrees, also as 40.7° N or 40°42'46"N. Null where the cell says nothing. */
export function readDegrees(cell: string, field: string): number | null {
  const plain = Number(cell);
  if (plain !== 0 && Number.isFinite(plain) && cell.includes(".")) return plain;
  if (isMissingNumber(cell)) return null;
  const typed = typedNumber(cell);
  if (Number.isFinite(typed)) return typed;
  const [, before, whole, minutes = 0, seconds = 0, after] =
    DEGREES.exec(cell.slice(0, 64).replace(/\s/g, "").replace(",", ".").replace("″", '"').replace("−", "-")) ?? [];
  const degrees = Number(whole) + Number(minutes) / 60 + Number(seconds) / 3600;
  if (Number.isNaN(degrees)) throw new BadRow(`the ${field} ${quoted(cell)} is not a number`);
  return /[SW-]/i.test(`${before}${after}`) ? -degrees : degrees;
}

const NUMBER = String.raw`([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?)`;
/** Well-known text and GeoJSON put the longitude first. People, geo: links and Google put the latitude first. */
const WKT = new RegExp(String.raw`^(?:SRID=4326;)?POINT ?Z? ?\( ?${NUMBER} ${NUMBER}[^)]*\)$`, "i");
const ARRAY = new RegExp(String.raw`^\[ ?"?${NUMBER}"?, ?"?${NUMBER}"?(?:,[^,]*)?\]$`, "i");
const PAIR = new RegExp(String.raw`^(?:geo:|\()?${NUMBER}°?(?:[,;] ?| )${NUMBER}°?\)?$`, "i");

const pointText = (cell: string) => cell.trim().slice(0, 200).replace(/\s+/g, " ").replaceAll("−", "-");

export function looksLikePoint(cell: string): boolean {
  const text = pointText(cell);
  return WKT.test(text) || ARRAY.test(text) || (PAIR.test(text) && text.includes("."));
}

/** Both coordinates in one cell. A header such as "latlng" or "lonlat" says which comes first. */
export function readPoint(cell: string, header: string): Point | null {
  const text = pointText(cell);
  if (isMissingNumber(text) || /^(\[\]|POINT EMPTY)$/i.test(text)) return null;
  const pair = PAIR.exec(text);
  const [, first, second] = pair ?? WKT.exec(text) ?? ARRAY.exec(text) ?? [];
  if (first === undefined) throw new BadRow(`the coordinates ${quoted(cell)} are not a point`);
  const latFirst = pair ? !/l(on|ng).*lat/i.test(header) : /lat.*l(on|ng)/i.test(header) && !WKT.test(text);
  return latFirst ? { lat: Number(first), lon: Number(second) } : { lat: Number(second), lon: Number(first) };
}
