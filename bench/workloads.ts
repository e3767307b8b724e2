import { createWriteStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type CityOptions, generateCity } from "../src/datasets/generated-city.ts";
import { DAY_MS, formatInstant } from "../src/domain/time.ts";
import type { Visit } from "../src/domain/visit.ts";

export interface Question {
  user: string;
  at: string;
}

/** Files to import, which it may write in `folder`, and questions about their last part, in time order. */
export type Workload = (folder: string, count: number) => Promise<{ files: string[]; questions: Question[] }>;

/** About as many people, places and visits as New York. */
const LIKE_NEW_YORK = { residents: 1000, days: 28 };
/** Where the first city is moved to. The next hundred degrees east are all land, as the importer expects. */
const NORTH_DEGREES = 50;
const EAST_DEGREES = 8;

/** Cities side by side, so that the data grows and each person's history does not. */
function generated(cities: number, options: CityOptions): Workload {
  return async (folder, count) => {
    const all = Array.from({ length: cities }, (_, seed) => generateCity({ ...options, seed }));
    // By whole weeks, so that the longest history too lies in the past.
    const earlierMs = Math.ceil(options.days! / 7) * 7 * DAY_MS;
    let latest: { user: string; atMs: number }[] = [];
    function* days() {
      yield "user,place,time,offset,lat,lon,category,name\n";
      for (let day = 0; day < options.days!; day++) {
        const visits = all.flatMap((city, at) =>
          (city.next().value as Visit[]).map(({ user, place, lat, lon, category, name, ...visit }) => {
            const atMs = visit.atMs - earlierMs;
            const point = [lat! + NORTH_DEGREES, lon! + EAST_DEGREES + at].map((degrees) => degrees.toFixed(5));
            const line = `${user}-${at},${place}-${at},${formatInstant(atMs)},0,${point},${category},${name}\n`;
            return { user: `${user}-${at}`, atMs, line };
          }),
        );
        latest = latest.slice(-count).concat(visits.sort((first, second) => first.atMs - second.atMs));
        yield visits.map(({ line }) => line).join("");
      }
    }
    const file = join(folder, "visits.csv");
    await pipeline(days, createWriteStream(file));
    const step = Math.max(1, Math.floor(latest.length / count));
    const asked = latest.filter((_, at) => at % step === 0).slice(-count);
    return { files: [file], questions: asked.map(({ user, atMs }) => ({ user, at: formatInstant(atMs) })) };
  };
}

/** `data` holds nyc/ and cases/. */
export function workloadsIn(data: string): Record<string, Workload> {
  return {
    // Its earlier visits have no past to ask about.
    small: (folder, count) => generated(1, { residents: 40, days: 56 })(folder, Math.min(count, 2000)),
    async "new-york"(_, count) {
      const cases = readFileSync(join(data, "cases", "nyc-every-visit.val.csv"), "utf8")
        .trim()
        .split("\n");
      const questions = cases
        .slice(1, count + 1)
        .map((line) => line.split(","))
        .map(([user, at]) => ({ user: user!, at: at! }));
      return { files: ["train", "val", "test"].map((name) => join(data, "nyc", `${name}.csv`)), questions };
    },
    "10x": generated(10, LIKE_NEW_YORK),
    "100x": generated(100, LIKE_NEW_YORK),
    "one-user": generated(1, { residents: 1, days: 13_200 }),
  };
}
