import { getOrCreate, Tally } from "../../collections/tally.ts";
import { DAY_MS, HOUR_MS, isWeekend, localDay, MINUTE_MS } from "../../domain/time.ts";
import type { PlaceEntry, Visit } from "../../domain/visit.ts";
import type { Store } from "../../store/store.ts";

/** Who is at one place at this hour on most days, and on at least three, has it as their home or their work. */
const SIGNS = [
  { name: "Home (guess)", hours: [3], everyDay: true },
  { name: "Work (guess)", hours: [10.5, 14.5], everyDay: false },
];
const LEAST_DAYS = 3;
/** How far back stored stays count too, for those who import a day at a time. */
const RECALLED_MS = 28 * DAY_MS;

function usualPlace(stays: Visit[], { hours, everyDay }: (typeof SIGNS)[number], other: string | undefined) {
  const seen = new Tally<string>();
  for (const stay of stays) {
    const { place, atMs, untilMs, offsetMin } = stay;
    for (let day = localDay(stay); day <= localDay({ atMs: untilMs ?? atMs, offsetMin }); day++) {
      const isThere = (hour: number) => {
        const thenMs = day * DAY_MS + hour * HOUR_MS - offsetMin * MINUTE_MS;
        return atMs <= thenMs && thenMs < (untilMs ?? atMs);
      };
      if (place !== other && (everyDay || !isWeekend(day)) && hours.some(isThere)) seen.add(place);
    }
  }
  const [place, days = 0] = seen.top(1)[0] ?? [];
  return days >= LEAST_DAYS && days * 2 > seen.total ? place : undefined;
}

/** Names for the places whose hours make them plain. A place has one name for everyone, so it must be mostly theirs. */
function guessNames(stays: Visit[]): Map<string, string> {
  const byUser = new Map<string, Visit[]>();
  for (const stay of stays) getOrCreate(byUser, stay.user, () => []).push(stay);
  const claims = new Map<string, Tally<string>>();
  for (const own of byUser.values()) {
    let home: string | undefined;
    for (const sign of SIGNS) {
      const place = usualPlace(own, sign, home);
      home = place;
      if (place)
        getOrCreate(claims, place, () => new Tally()).add(sign.name, own.filter((stay) => stay.place === place).length);
    }
  }
  const all = Tally.of(stays, ({ place }) => place);
  const names = new Map<string, string>();
  for (const [place, claimed] of claims) {
    const [name, count] = claimed.top(1)[0]!;
    if (count * 2 > all.count(place)) names.set(place, name);
  }
  return names;
}

/** Guesses for places with no name. They draw on the whole track, so they belong in the table that is outside time. */
export async function guessedPlaces(stays: Visit[], store: Store): Promise<PlaceEntry[]> {
  const firstMs = new Map<string, number>();
  for (const { user, atMs } of stays) getOrCreate(firstMs, user, () => atMs);
  let all = stays;
  for (const [user, atMs] of firstMs) {
    const earlier = (await store.visitsNear(user, atMs - RECALLED_MS, atMs)).filter((stored) => stored.atMs < atMs);
    if (earlier.length > 0) all = all.concat(earlier);
  }
  const names = guessNames(all);
  for (const { place, name } of names.size > 0 ? [...(await store.places()), ...all] : [])
    if (name !== null) names.delete(place);
  return [...names].map(([place, name]) => ({ place, name, lat: null, lon: null, category: null }));
}
