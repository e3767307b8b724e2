import { seededRandom } from "../../src/collections/random.ts";
import { DAY_MS, HOUR_MS } from "../../src/domain/time.ts";
import { History } from "../../src/history/history.ts";

export const START_MS = Date.parse("2024-01-01T00:00:00Z");
export const SPLIT_MS = START_MS + 24 * DAY_MS;
/** Small enough to train in a few seconds. */
export const QUICK = { codebook: 8, idEpochs: 100, epochs: 4 };

const CATEGORIES = ["Cafe", "Office", "Gym", "Bar"];
const HOURS = [8, 10, 17, 21];

export function visitAt(user, place, atMs, details = {}) {
  return { user, place, atMs, offsetMin: 0, trip: null, lat: null, lon: null, category: null, name: null, ...details };
}

/** 20 people and 80 places for 30 days. Each person has a favourite place for each of four hours, and often skips it. */
export function townVisits() {
  const random = seededRandom(7);
  const visits = [];
  for (let day = 0; day < 30; day++) {
    HOURS.forEach((hour, kind) => {
      for (let user = 0; user < 20; user++) {
        if (random() < 0.4) continue;
        const site = random() < 0.85 ? user : Math.floor(random() * 20);
        const details = { category: CATEGORIES[kind], lat: 48.1 + (site % 4) * 0.06, lon: 11.5 };
        const atMs = START_MS + day * DAY_MS + hour * HOUR_MS + user * 60_000;
        visits.push(visitAt(`u${user}`, `${CATEGORIES[kind]}-${site}`, atMs, details));
      }
    });
  }
  return visits;
}

export const viewOf = (visits, cutoffMs = Infinity) => new History().add(visits).before(cutoffMs);

export function questionAt(view, user, at) {
  const stops = view.visitsBy(user).last(50);
  return { stops, before: stops.length, at };
}
