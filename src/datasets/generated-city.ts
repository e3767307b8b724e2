import { DEFAULT_SEED, gaussian, type Random, seededRandom } from "../collections/random.ts";
import { best } from "../collections/sorted.ts";
import { chordKm, type Position, positionOf } from "../domain/geo.ts";
import { DAY_MS, HOUR_MS, isWeekend, MINUTE_MS } from "../domain/time.ts";
import type { PlaceEntry, Visit } from "../domain/visit.ts";

/** Places of each category for every ten residents. */
const CATEGORIES = { Cafe: 5, Office: 3, Restaurant: 7, Gym: 2, Grocer: 3, Bar: 4, Park: 2, Cinema: 1, Station: 3 };
type Category = keyof typeof CATEGORIES | "Home";

const STREETS = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Rowan", "Willow", "Yew"];

/** A possible stop in a day: its category, its usual hour and how often it is made. */
type Errand = [category: Category, hour: number, chance: number];
const WEEKDAY: Errand[] = [
  ["Cafe", 7.9, 0.7],
  ["Station", 8.4, 0.5],
  ["Office", 9, 0.95],
  ["Restaurant", 12.6, 0.6],
  ["Gym", 17.9, 0.4],
  ["Grocer", 19.2, 0.3],
  ["Home", 20.5, 0.8],
];
const WEEKEND: Errand[] = [
  ["Cafe", 10, 0.5],
  ["Park", 11.5, 0.5],
  ["Grocer", 14, 0.5],
  ["Cinema", 17, 0.25],
  ["Restaurant", 19.5, 0.5],
  ["Bar", 21, 0.4],
  ["Home", 22.8, 0.7],
];

/** The city lies in open sea on the UTC clock, so that nobody takes it for a real one. */
const CENTRE = { lat: 0.5, lon: -3 };
const SPREAD_DEGREES = 0.018;
/** A Monday. */
export const CITY_START_MS = Date.parse("2024-01-01T00:00:00Z");

export interface CityOptions {
  residents?: number;
  days?: number;
  seed?: number;
}

type Site = PlaceEntry & { position: Position };

function makeSite(category: Category, number: number, spread: number, random: Random): Site {
  const lat = Number((CENTRE.lat + gaussian(random) * spread).toFixed(5));
  const lon = Number((CENTRE.lon + gaussian(random) * spread).toFixed(5));
  const block = number > STREETS.length ? ` ${Math.ceil(number / STREETS.length)}` : "";
  const name = `${STREETS[(number - 1) % STREETS.length]} ${category}${block}`;
  return { place: `${category.toLowerCase()}-${number}`, name, category, lat, lon, position: positionOf({ lat, lon }) };
}

/** A resident's places of each category, favourite first: those near their home, or near their office for lunch. */
function favouritesOf(home: Site, sites: Map<Category, Site[]>, random: Random): Map<Category, Site[]> {
  const near = (category: Category, { position }: Site, count: number) =>
    best(sites.get(category)!, count, (site) => -chordKm(position, site.position) * (0.5 + random()));
  const offices = near("Office", home, 1);
  const favourites = new Map([...sites.keys()].map((category) => [category, near(category, home, 12)]));
  return favourites
    .set("Home", [home])
    .set("Office", offices)
    .set("Restaurant", near("Restaurant", offices[0]!, 12));
}

/** A made-up city whose residents keep loose routines, one day at a time. The same options give the same visits. */
export function* generateCity({
  residents = 40,
  days = 56,
  seed = DEFAULT_SEED,
}: CityOptions = {}): Generator<Visit[]> {
  const random = seededRandom(seed);
  const spread = SPREAD_DEGREES * Math.sqrt(residents / 40);
  const sites = new Map<Category, Site[]>();
  for (const [category, perTen] of Object.entries(CATEGORIES) as [Category, number][]) {
    const count = Math.max(2, Math.round((perTen * residents) / 10));
    sites.set(
      category,
      Array.from({ length: count }, (_, at) => makeSite(category, at + 1, spread, random)),
    );
  }
  const people = Array.from({ length: residents }, (_, at) => ({
    user: `resident-${at + 1}`,
    lateHours: gaussian(random) * 0.5,
    loyalty: 0.5 + 0.35 * random(),
    favourites: favouritesOf(makeSite("Home", at + 1, spread, random), sites, random),
  }));

  for (let dayMs = CITY_START_MS; dayMs < CITY_START_MS + days * DAY_MS; dayMs += DAY_MS) {
    const visits: Visit[] = [];
    for (const { user, lateHours, loyalty, favourites } of people) {
      for (const [category, hour, chance] of isWeekend(dayMs / DAY_MS) ? WEEKEND : WEEKDAY) {
        if (random() > chance) continue;
        const choices = favourites.get(category)!;
        const rank = Math.floor(Math.log(1 - random()) / Math.log(1 - loyalty));
        const { position: _, ...place } = choices[Math.min(rank, choices.length - 1)]!;
        const clockMs = Math.min(23.9, hour + lateHours + gaussian(random) * 0.15) * HOUR_MS;
        visits.push({
          ...place,
          user,
          atMs: dayMs + Math.round(clockMs / MINUTE_MS) * MINUTE_MS,
          offsetMin: 0,
          trip: null,
        });
      }
    }
    yield visits.sort((first, second) => first.atMs - second.atMs);
  }
}
