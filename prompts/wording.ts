import { distanceKm } from "../src/domain/geo.ts";
import { DAY_MS, formatClock, formatInstant, localDay, type Moment } from "../src/domain/time.ts";
import { type Place, type Stop, UNCATEGORISED } from "../src/domain/view.ts";
import type { PlaceDetails } from "../src/domain/visit.ts";

const NAME_LENGTH = 60;

/**
 * Users' text, or a model's, as one line of quoted data. Angle brackets are escaped because some servers read
 * `<|im_end|>` and its like as the end of the turn.
 */
export function quote(text: string, most = NAME_LENGTH): string {
  return JSON.stringify(text.slice(0, most)).replace(
    /[<\u0085\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A model's earlier words, such as a profile or a lesson. */
export const quoteProse = (text: string): string => quote(text, 1000);

export function nameOf({ name, category }: Pick<PlaceDetails, "name" | "category">): string {
  const kind = quote(category ?? UNCATEGORISED);
  return name ? `${quote(name)} (${kind})` : kind;
}

/** Where the place is a candidate its number stands in, which tells apart a chain's branches. */
export function describePlace(place: Place, candidates: readonly Place[] = []): string {
  const number = candidates.indexOf(place) + 1;
  return number > 0 ? `#${number} ${nameOf(place)}` : nameOf(place);
}

/** "Fri 08:29". */
export function shortClock(moment: Moment): string {
  return formatClock(moment).replace(/(?<=^...)\w+/, "");
}

const dateOf = (moment: Moment) => formatInstant(localDay(moment) * DAY_MS).slice(0, 10);

/** "2012-12-21 Fri 08:29". */
export function datedClock(moment: Moment): string {
  return `${dateOf(moment)} ${shortClock(moment)}`;
}

export function describeVisits(stops: readonly Stop[], candidates?: readonly Place[]): string {
  return stops.map((stop) => `${shortClock(stop)} ${describePlace(stop.place, candidates)}`).join("; ");
}

export function describeCategoryVisits(stops: readonly Stop[]): string {
  return stops.map((stop) => `${shortClock(stop)} ${quote(stop.place.category)}`).join("; ");
}

export function describeCounts<Key>(counts: readonly [Key, number][], describe: (key: Key) => string): string {
  return counts.map(([key, count]) => `${describe(key)} x${count}`).join(", ");
}

/** The time asked about, and the last visit before it. */
export interface Occasion {
  target: Moment | null;
  last: Stop | undefined;
  /** When the last visit ended, if that is known. */
  leftMs?: number | null;
}

const hours = (ms: number) => `${((24 * ms) / DAY_MS).toFixed(1)} h`;

export function describeOccasion({ target, last, leftMs }: Occasion): string {
  const left = last && leftMs != null && `they left at ${formatClock({ ...last, atMs: leftMs })}`;
  const stay = left ? `; the last visit lasted ${hours(leftMs - last.atMs)}, and ${left}` : "";
  if (!target) return `not known${stay}`;
  const clock = `${dateOf(target)}, ${formatClock(target)}`;
  return last ? `${clock}, ${hours(target.atMs - last.atMs)} after the last visit${stay}` : clock;
}

/** One numbered line for each place, with its distance from the last visit and whatever `note` adds. */
export function listCandidates(places: readonly Place[], { last }: Occasion, note: (place: Place) => string): string {
  const lines = places.map((place) => {
    const km = last ? distanceKm(last.place, place) : Number.NaN;
    return [describePlace(place, places), Number.isNaN(km) ? "" : `${km.toFixed(1)}km`, note(place)]
      .filter(Boolean)
      .join(" ");
  });
  return `\n${lines.join("\n")}`;
}

/** One numbered line for each place, as `rankedReply` expects them to have been shown. */
export function listPlaces(places: readonly Place[]): string {
  return listCandidates(places, { target: null, last: undefined }, () => "");
}

export function listCategories(categories: readonly string[]): string {
  return categories.map((category, index) => `#${index + 1} ${quote(category)}`).join(", ");
}

export function listLines(lines: readonly string[]): string {
  return lines.map((line) => `\n- ${line}`).join("");
}
