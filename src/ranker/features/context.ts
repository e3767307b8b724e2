import { chordKm } from "../../domain/geo.ts";
import { weekdayOf } from "../../domain/time.ts";
import { UNCATEGORISED } from "../../domain/view.ts";
import { shareOf } from "../evidence/habits.ts";
import { KERNEL, type KernelName } from "../evidence/kernels.ts";
import type { QueryEvidence } from "../evidence/query-evidence.ts";
import { gapHoursBefore, type QueryTime } from "../evidence/query-time.ts";
import { closenessTo } from "../evidence/weighted.ts";
import { type Feature, feature, padded, squash, writeFeatures } from "./feature.ts";

/** How this run was set up, so that one network serves topologies with and without each agent. */
export interface Setting {
  planned: boolean;
  wide: boolean;
  onlyNew: boolean;
}

const of = (name: string, value: (evidence: QueryEvidence) => number) =>
  feature<Setting>(name, (_, evidence) => value(evidence));
const ofLast = (name: string, value: (last: NonNullable<QueryTime["last"]>, evidence: QueryEvidence) => number) =>
  of(name, (evidence) => (evidence.now.last ? value(evidence.now.last, evidence) : 0));
const turn = (hour: number) => (hour / 12) * Math.PI;

const NOVELTY: KernelName[] = [
  "season",
  "fewVisits",
  "manyVisits",
  "recentRoutine",
  "afterPlace",
  "afterGapAtThisTime",
];
const SUPPORT: KernelName[] = ["all", "fortnight", "today", "routine", "afterPlace", "afterPlaceAndGap", "afterGap"];

/** What is the same for every candidate of a query. */
export const CONTEXT_FEATURES: Feature<Setting>[] = [
  feature("planned", ({ planned }) => Number(planned)),
  feature("wide", ({ wide }) => Number(wide)),
  of("untimed", ({ now }) => Number(!now.timed)),
  of("gap", ({ now }) => squash(20 * now.gapHours) - 2),
  of("shortGap", ({ now }) => (now.timed ? 2 / (1 + 20 * now.gapHours) : 0)),
  of("hourCos", ({ now }) => Math.cos(turn(now.hour))),
  of("hourSin", ({ now }) => Math.sin(turn(now.hour))),
  of("halfDayCos", ({ now }) => Math.cos(2 * turn(now.hour))),
  of("halfDaySin", ({ now }) => Math.sin(2 * turn(now.hour))),
  of("weekend", ({ now }) => Number(now.weekend)),
  of("friday", ({ now }) => Number(weekdayOf(now.day) === 4)),
  of("distinctPlaces", ({ habits }) => squash(habits.places.size) - 1),
  of("usualMove", ({ habits }) => habits.usualMove),
  of("onwardSupport", ({ onward }) => squash(onward.afterSameGap.total)),
  of("coVisitorsOut", ({ coVisitors }) => squash(4 * coVisitors.now.total)),
  ofLast("noCoordinates", ({ place }) => Number(place.cell === "")),
  ofLast("noCategory", ({ place }) => Number(place.category === UNCATEGORISED)),
  ofLast("previousGap", (last) => squash(20 * gapHoursBefore(last)) - 2),
  ofLast("previousMove", ({ place, previous }) => (previous ? squash(4 * chordKm(previous.place, place)) : 0)),
  ofLast("lastWasNew", (last, { habits }) => Number(habits.places.get(last.place)?.first === last)),
  ofLast("lastReturnRate", ({ place }, { rhythm }) => 3 * rhythm.of(place.category).returnRate - 1),
  ofLast("lastCloseness", ({ place }, { anchors }) => 2 * Math.sqrt(closenessTo(anchors, place))),
  ofLast("awayFromBase", ({ place }, { anchors }) => squash(chordKm(anchors[0]!.place, place))),
  ...NOVELTY.map((name) =>
    of(`${name}Novelty`, ({ habits }) => 2 * shareOf(habits.firstVisits, habits.totals, KERNEL[name])),
  ),
  ...SUPPORT.map((name) => of(`${name}Support`, ({ habits }) => squash(habits.totals[KERNEL[name]]!))),
  feature("onlyNew", ({ onlyNew }) => Number(onlyNew)),
];

export const CONTEXT_WIDTH = padded(CONTEXT_FEATURES.length);

export function contextRow(evidence: QueryEvidence, setting: Setting): Float32Array {
  const row = new Float32Array(CONTEXT_WIDTH);
  writeFeatures(CONTEXT_FEATURES, setting, evidence, row, 0);
  return row;
}
