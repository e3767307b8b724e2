import { chordKm } from "../../domain/geo.ts";
import { isWeekend } from "../../domain/time.ts";
import type { Stop, Trail, View } from "../../domain/view.ts";
import { bump, gapHoursBefore } from "./query-time.ts";
import { snapshotOf } from "./snapshot.ts";

const ARRIVALS_READ = 128;

/** What kind of place its visits show it to be. Regulars are weighed down, so that no one person decides. */
export interface PlaceStats {
  /** How busy each hour of the day is, smoothed. It averages 1. */
  byHour: number[];
  weekendShare: number;
  /** The share of visits that were their visitor's first among those read. */
  newcomerShare: number;
  /** How many of those came in a month. */
  newcomerRate: number;
  /** The mean of log(1 + km) over the moves that led here, and the share that came within the hour. */
  usualMove: number;
  soonShare: number;
}

function statsFrom(stops: Stop[]): PlaceStats {
  const seen = new Map<string, number>();
  const hours = new Array<number>(24).fill(0.125);
  let [weight, weekend, moves, soon] = [0, 0, 0, 0];
  for (const stop of stops) {
    const count = (seen.get(stop.user) ?? 0) + 1;
    const amount = 1 / Math.sqrt(count);
    seen.set(stop.user, count);
    weight += amount;
    hours[Math.floor(stop.hour)]! += amount;
    weekend += amount * Number(isWeekend(stop.day));
    if (!stop.previous) continue;
    moves += amount * (Math.log(1 + chordKm(stop.previous.place, stop.place)) || 0);
    soon += amount * bump(gapHoursBefore(stop), 1);
  }
  const spanDays = (stops.at(-1)?.day ?? 0) - (stops[0]?.day ?? 0);
  return {
    byHour: hours.map((own, hour) => (6 * (hours.at(hour - 1)! + 2 * own + hours[(hour + 1) % 24]!)) / (weight + 3)),
    weekendShare: (weekend + 0.6) / (weight + 2),
    newcomerShare: (seen.size + 0.5) / (stops.length + 2),
    newcomerRate: (30 * seen.size) / (spanDays + 10),
    usualMove: (moves + 1) / (weight + 1),
    soonShare: (soon + 0.3) / (weight + 1),
  };
}

/** For a place that only an inline visit has named. */
const UNKNOWN = statsFrom([]);

const statsUpTo = (upTo: Stop, earlier: View) =>
  statsFrom([...earlier.visitsTo(upTo.place).last(ARRIVALS_READ - 1), upTo]);

export function placeStatsOf(arrivals: Trail, view: View): PlaceStats {
  const snapshot = snapshotOf(arrivals, 64);
  return snapshot ? view.derive(snapshot, statsUpTo) : UNKNOWN;
}
