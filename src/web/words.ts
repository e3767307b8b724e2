import type { PlaceBody } from "../server/schemas.ts";

/** A long run of letters and digits, such as Google's and Foursquare's place ids, which tells a reader nothing. */
const OPAQUE_ID = /ChIJ[\w-]{12,}|\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z\d]{12})[\w-]{16,}/g;
const UNNAMED = "Unnamed place";

const isOpaque = (id: string) => id.match(OPAQUE_ID)?.[0] === id;
/** Neighbouring places' ids often start alike and end alike, so the tag comes from inside. */
const shortId = (id: string) => `#${id.slice(-8, -4)}`;

export function nameOf({ name, category, id }: PlaceBody): string {
  return name ?? category ?? (isOpaque(id) ? UNNAMED : id);
}

/** What tells an unnamed place from others of its kind. */
export function tagOf({ name, category, id }: PlaceBody): string {
  if (name !== null) return "";
  if (isOpaque(id)) return shortId(id);
  return category === null ? "" : id;
}

export const fullNameOf = (place: PlaceBody) => `${nameOf(place)} ${tagOf(place)}`.trim();

/** The category, unless the name already says it. */
export const kindOf = ({ name, category }: PlaceBody) => (name === null || name === category ? null : category);

/** The agents' words, with each opaque id (and the category that they put before it) replaced by today's name. */
export function withNames(text: string, places: ReadonlyMap<string, PlaceBody>): string {
  return (text.match(OPAQUE_ID) ?? []).reduce((named, id) => {
    const place = places.get(id);
    if (!place) return named.replace(id, () => shortId(id));
    const label = [`${place.category} ${id}`, id].find((label) => named.includes(label)) ?? id;
    return named.replace(label, () => fullNameOf(place));
  }, text);
}

/** For comparing what a person typed with a name. */
export const folded = (text: string) => text.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();

/** "Activity planner" for "activity-planner". */
export function titleOf(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");
}

export function formatElapsed(elapsedMs: number): string {
  if (elapsedMs < 0.1) return "<0.1\u00a0ms";
  return elapsedMs < 1000
    ? `${elapsedMs.toFixed(elapsedMs < 10 ? 1 : 0)}\u00a0ms`
    : `${(elapsedMs / 1000).toFixed(1)}\u00a0s`;
}

/** What to ask the server for, so that a place can be found by what the page calls it. It knows no tags. */
export function searchFor(typed: string): string {
  return /#([\w-]{4})$/.exec(typed.trim())?.[1] ?? (folded(typed) === folded(UNNAMED) ? "" : typed.trim());
}
