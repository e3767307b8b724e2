import { chordKm } from "../../domain/geo.ts";
import { HOUR_MS } from "../../domain/time.ts";
import type { Place, Stop } from "../../domain/view.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import { gapHoursBefore } from "../evidence/query-time.ts";
import { SIMILARITY_COUNT } from "../evidence/similarities.ts";
import type { Attended } from "../neural/choice.ts";
import { type Feature, feature, padded, squash, writeFeatures } from "./feature.ts";

/** The network weighs this many of the latest visits one by one. Older ones reach it through the kernels. */
const VISITS_ATTENDED = 128;

interface Past {
  stop: Stop;
  next: Stop | undefined;
  last: Stop;
  /** Hours by which its time of day is later than the one asked about; NaN without a target time. */
  laterHours: number;
  /** How much longer its gap was than the present one, on a log scale; NaN without a target time. */
  longerGap: number;
  /** The same for the gap that followed it. */
  longerStay: number;
}

const logKm = (from: Place | undefined, to: Place) => (from ? squash(20 * chordKm(from, to)) - 1 : 0);
const same = (first: Stop | undefined, second: Stop | undefined) => Number(!!first && first.place === second?.place);

/** How one past visit relates to the present, beyond its similarities. */
export const VISIT_FEATURES: Feature<Past>[] = [
  feature("age", ({ stop }, { now }) => squash((now.atMs - stop.atMs) / HOUR_MS) - 2),
  feature("visitsSince", ({ stop, last }) => squash(last.ordinal - stop.ordinal) - 1),
  feature("yesterday", ({ stop }, { now }) => Number(now.day - stop.day === 1)),
  feature("later", ({ laterHours }) => laterHours / 6),
  feature("hoursApart", ({ laterHours }) => squash(10 * Math.abs(laterHours)) - 1),
  feature("longerGap", ({ longerGap }) => longerGap),
  feature("gapsApart", ({ longerGap }) => Math.abs(longerGap)),
  feature("stay", ({ next }) => (next ? squash(20 * gapHoursBefore(next)) - 2 : 0)),
  feature("staysApart", ({ longerStay }) => Math.abs(longerStay)),
  feature("wentOnNear", ({ next, last }) => logKm(next?.place, last.place)),
  feature("cameFromNear", ({ stop, last }) =>
    last.previous ? logKm(stop.previous?.previous?.place, last.previous.place) : 0,
  ),
  feature("startedNear", ({ stop, last }) => logKm(stop.previous?.place, last.place)),
  feature("endedNear", ({ stop, last }) => logKm(stop.place, last.place)),
  feature("move", ({ stop }) => logKm(stop.previous?.place, stop.place)),
  feature("wasNew", ({ stop }, { habits }) => Number(habits.places.get(stop.place)!.first === stop)),
  feature("wasRepeat", ({ stop }) => same(stop.previous, stop)),
  feature("wasHere", ({ stop, last }) => same(stop, last)),
  feature("twoAfterHere", ({ stop, last }) => same(stop.previous?.previous, last)),
  feature("afterSecondLast", ({ stop, last }) => same(stop.previous, last.previous)),
  feature("twoAfterSecondLast", ({ stop, last }) => same(stop.previous?.previous, last.previous)),
  feature("sameCategory", ({ stop, last }) => Number(stop.place.category === last.place.category)),
];

export const VISIT_WIDTH = padded(SIMILARITY_COUNT + VISIT_FEATURES.length);

/** The user's latest visits, each tied to the row of its place, or to row 0 if the pool does not hold that. */
export function attendedVisits(pool: readonly Place[], evidence: QueryEvidence, rowCount: number): Attended {
  const { now, habits } = evidence;
  const { stops, similarities } = habits;
  const rowOf = new Map(pool.map((place, at) => [place, at + 1]));
  const visits = new Float32Array(VISITS_ATTENDED * VISIT_WIDTH);
  const owners = new Float32Array(VISITS_ATTENDED).fill(rowCount);
  const first = Math.max(0, stops.length - VISITS_ATTENDED);
  const presentGap = now.timed ? squash(20 * now.gapHours) : Number.NaN;
  for (let index = first; index < stops.length; index++) {
    const stop = stops[index]!;
    const start = (index - first) * VISIT_WIDTH;
    const next = stops[index + 1];
    const past = {
      stop,
      next,
      last: now.last!,
      laterHours: now.timed ? ((stop.hour - now.hour + 36) % 24) - 12 : Number.NaN,
      longerGap: squash(20 * gapHoursBefore(stop)) - presentGap,
      longerStay: next ? squash(20 * gapHoursBefore(next)) - presentGap : Number.NaN,
    };
    for (let kind = 0; kind < SIMILARITY_COUNT; kind++)
      visits[start + kind] = similarities[index * SIMILARITY_COUNT + kind]!;
    writeFeatures(VISIT_FEATURES, past, evidence, visits, start + SIMILARITY_COUNT);
    owners[index - first] = rowOf.get(stop.place) ?? 0;
  }
  return { visits, owners };
}
