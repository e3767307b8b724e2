import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type CityOptions, generateCity } from "../src/datasets/generated-city.ts";
import { formatInstant } from "../src/domain/time.ts";
import type { Visit } from "../src/domain/visit.ts";
import { importFiles } from "../src/import/import-files.ts";
import type { Store } from "../src/store/store.ts";

export interface Question {
  user: string;
  at: string;
}

/** Fills a workspace, and returns questions about its last part, in time order. */
export type Workload = (store: Store, count: number) => Promise<Question[]>;

/** About as many people, places and visits as New York. */
const LIKE_NEW_YORK = { residents: 1000, days: 28 };

/** Cities side by side, so that the data grows and each person's history does not. */
function generated(cities: number, options: CityOptions): Workload {
  return async (store, count) => {
    const all = Array.from({ length: cities }, (_, seed) => generateCity({ ...options, seed }));
    let latest: Visit[] = [];
    function* days() {
      for (let day = 0; day < options.days!; day++) {
        const visits = all.flatMap((city, at) =>
          (city.next().value as Visit[]).map(({ user, place, lon, ...rest }) => ({
            ...rest,
            user: `${user}-${at}`,
            place: `${place}-${at}`,
            lon: lon! + at,
          })),
        );
        latest = latest.slice(-count).concat(visits.sort((first, second) => first.atMs - second.atMs));
        yield visits;
      }
    }
    await store.addVisits(days());
    const step = Math.max(1, Math.floor(latest.length / count));
    const asked = latest.filter((_, at) => at % step === 0).slice(-count);
    return asked.map(({ user, atMs }) => ({ user, at: formatInstant(atMs) }));
  };
}

/** `data` holds nyc/ and cases/. */
export function workloadsIn(data: string): Record<string, Workload> {
  return {
    // Its earlier visits have no past to ask about.
    small: (store, count) => generated(1, { residents: 40, days: 56 })(store, Math.min(count, 2000)),
    async "new-york"(store, count) {
      await importFiles(
        store,
        ["train", "val", "test"].map((name) => join(data, "nyc", `${name}.csv`)),
      );
      const cases = readFileSync(join(data, "cases", "nyc-every-visit.val.csv"), "utf8")
        .trim()
        .split("\n");
      return cases
        .slice(1, count + 1)
        .map((line) => line.split(","))
        .map(([user, at]) => ({ user: user!, at: at! }));
    },
    "10x": generated(10, LIKE_NEW_YORK),
    "100x": generated(100, LIKE_NEW_YORK),
    "one-user": generated(1, { residents: 1, days: 13_200 }),
  };
}
