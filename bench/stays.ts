// Finds the stays in a folder of real tracks under each setting, and counts those that trackintel found too.
// usage: tsx bench/stays.ts TRACKS [TRACKINTEL-STAYPOINTS.csv]
import { Tally } from "../src/collections/tally.ts";
import { distanceKm, type Point } from "../src/domain/geo.ts";
import { MINUTE_MS } from "../src/domain/time.ts";
import type { Visit } from "../src/domain/visit.ts";
import type { ImportOptions } from "../src/import/options.ts";
import { readVisits } from "../src/import/read-visits.ts";

type Stay = Visit & Point & { untilMs: number };

const [tracks, peer] = process.argv.slice(2);
const NEAR_MS = 5 * MINUTE_MS;

async function staysIn(path: string, options: ImportOptions = {}): Promise<Stay[]> {
  const stays: Visit[][] = [];
  for await (const batch of readVisits([path], options)) stays.push(batch);
  return stays.flat() as Stay[];
}

if (peer) {
  const [ours, theirs] = [await staysIn(tracks!, { stayRadius: 200, stayMinutes: 25 }), await staysIn(peer)];
  const matched = (...times: ("atMs" | "untilMs")[]) =>
    theirs.filter((other) =>
      ours.some(
        (stay) =>
          times.every((time) => Math.abs(stay[time] - other[time]) <= NEAR_MS) &&
          Number(stay.user) === Number(other.user) &&
          distanceKm(stay, other) <= 0.1,
      ),
    ).length;
  console.table([
    { ours: ours.length, theirs: theirs.length, start: matched("atMs"), startAndEnd: matched("atMs", "untilMs") },
  ]);
} else {
  const rows = [];
  for (const stayRadius of [100, 150, 200]) {
    for (const stayMinutes of [10, 15, 20, 25]) {
      const stays = await staysIn(tracks!, { stayRadius, stayMinutes });
      const follows = (stay: Stay, last?: Stay) =>
        last?.user === stay.user && stay.atMs - last.untilMs < NEAR_MS && distanceKm(stay, last) < 0.2;
      const split = stays.filter((stay, at) => follows(stay, stays[at - 1])).length / stays.length;
      const recurring = [...Tally.of(stays, ({ user, place }) => `${user} ${place}`).values()].filter(
        (count) => count >= 3,
      );
      rows.push({
        stayRadius,
        stayMinutes,
        stays: stays.length,
        split: split.toFixed(3),
        recurringPlaces: recurring.length,
      });
    }
  }
  console.table(rows);
}
