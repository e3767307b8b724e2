import { chordKm } from "../../domain/geo.ts";
import type { Place } from "../../domain/view.ts";
import type { QueryTime } from "../evidence/query-time.ts";
import { padded, squash } from "../features/feature.ts";
import { type Departure, type Moves, type Similarities, similaritiesOf } from "./moves.ts";

/**
 * Weightings of the user's past moves. Each gives an option a lift: the log of its share of the weight, shrunk towards
 * the ranker's probability, over that probability. `prior` is how much of the lift counts before any fit.
 */
const KERNELS: Record<string, { prior?: number; of(alike: Similarities): number }> = {
  all: { of: () => 1 },
  here: { of: ({ here }) => here },
  route: { of: ({ route }) => route },
  sameHour: { of: ({ sameHour }) => sameHour },
  hereAtThisHour: { prior: 0.1, of: ({ here, sameHour }) => here * sameHour },
  hereAtThisPartOfDay: { of: ({ here, partOfDay }) => here * partOfDay },
  routeAtThisPartOfDay: { of: ({ route, partOfDay }) => route * partOfDay },
  hereAfterSuchStay: { prior: 0.1, of: ({ here, stay }) => here * stay },
  hereAfterSuchStayNow: { of: ({ here, stay, partOfDay }) => here * stay * partOfDay },
  hereAfterSuchApproach: { of: ({ here, approach }) => here * approach },
  travel: { of: ({ travel }) => travel },
  sameTravel: { of: ({ sameTravel }) => sameTravel },
  travelNow: { of: ({ travel, arrival }) => travel * arrival },
  hereAndTravel: { of: ({ here, travel }) => here * travel },
  hereAndSameTravel: { prior: 0.2, of: ({ here, sameTravel }) => here * sameTravel },
  hereAndTravelNow: { of: ({ here, travel, arrival }) => here * travel * arrival },
  routeAndTravel: { of: ({ route, travel }) => route * travel },
};
const KERNEL_LIST = Object.values(KERNELS);

/** What the user's moves say of one option. The first option is "somewhere else", and has no place. */
export interface Option {
  place: Place | undefined;
  probability: number;
  sums: number[];
  /** Moves between here and there, either way: their weight, and that of those as long as this one, or shorter. */
  way: { all: number; travel: number; sameTravel: number; shorter: number };
  stays: { count: number; logHours: number };
}

interface Totals {
  sums: number[];
  travel: number;
  sameTravel: number;
  /** Of all moves, those that led back to the place that they left. */
  repeats: number;
  /** Over moves that took about as long as this one. */
  logKm: number;
}

const logHours = (hours: number) => Math.log(hours + 0.05) / 2;
const logKm = (from: Place, to: Place) => squash(20 * chordKm(from, to));
/** A first visit says more about trying new places than about that place. */
const FIRST_VISIT_SHARE = 0.3;

function measure({ present, past }: Moves, now: QueryTime, options: Option[]): Totals {
  const optionAt = new Map(options.map((option) => [option.place, option]));
  const totals = { sums: KERNEL_LIST.map(() => 0), travel: 0, sameTravel: 0, repeats: 0, logKm: 0 };
  const seen = new Set<Place>();
  for (const move of past) {
    const { from, to, weight } = move;
    const alike = similaritiesOf(move, present, now.hour);
    const [option, elsewhere] = [optionAt.get(to.place) ?? options[0]!, options[0]!];
    const share = seen.add(from.place).has(to.place) ? 1 : FIRST_VISIT_SHARE;
    for (let kernel = 0; kernel < KERNEL_LIST.length; kernel++) {
      const amount = weight * KERNEL_LIST[kernel]!.of(alike);
      totals.sums[kernel]! += amount;
      option.sums[kernel]! += amount * share;
      elsewhere.sums[kernel]! += amount * (1 - share);
    }
    totals.travel += weight * alike.travel;
    totals.sameTravel += weight * alike.sameTravel;
    totals.logKm += weight * alike.travel * logKm(from.place, to.place) || 0;
    if (from.place === to.place) totals.repeats += weight;
    const origin = optionAt.get(from.place);
    if (origin)
      [origin.stays.count, origin.stays.logHours] = [
        origin.stays.count + 1,
        origin.stays.logHours + logHours(move.stayHours),
      ];
    const way = alike.here ? optionAt.get(to.place)?.way : to.place === present.from.place ? origin?.way : undefined;
    if (!way) continue;
    way.all += weight;
    way.travel += weight * alike.travel;
    way.sameTravel += weight * alike.sameTravel;
    if (!(move.travelHours > 1.3 * present.travelHours + 0.03)) way.shorter += weight;
  }
  return totals;
}

const liftOf = ({ sums, probability }: Option, totals: Totals, kernel: number) =>
  Math.log((sums[kernel]! + probability) / (totals.sums[kernel]! + 1) / probability);

/** How much likelier this travel time is on the way to an option than on any of the user's moves. */
function travelLift({ way }: Option, totals: Totals, likeness: "travel" | "sameTravel"): number {
  const usual = (totals[likeness] + 0.1) / (totals.sums[0]! + 1);
  return Math.log((way[likeness] + usual) / (way.all + 1) / usual);
}

/** A complete log rarely repeats a place, though the ranker has learned from check-ins that people do. */
const repeatRate = (totals: Totals) => (totals.repeats + 0.1) / (totals.sums[0]! + 2);

const isLast = ({ place }: Option, { from }: Departure) => Number(place === from.place);
const tooFar = ({ place }: Option, { from }: Departure, totals: Totals) =>
  place && totals.travel > 0 ? logKm(from.place, place) - totals.logKm / totals.travel : 0;

const OPTION_FEATURES: Record<string, (option: Option, present: Departure, totals: Totals) => number> = {
  logProbability: ({ probability }) => Math.log(probability) / 3 + 1,
  elsewhere: ({ place }) => Number(!place),
  isLast,
  isSecondLast: ({ place }, { from }) => Number(place !== undefined && place === from.previous?.place),
  repeatRate: (option, present, totals) => (isLast(option, present) * Math.log(repeatRate(totals))) / 2,
  wayKnown: ({ way }) => squash(way.all),
  wayTravel: (option, _, totals) => travelLift(option, totals, "travel"),
  waySameTravel: (option, _, totals) => travelLift(option, totals, "sameTravel"),
  tooQuick: ({ way }) => Math.log((way.shorter + 0.5) / (way.all + 0.5)),
  usualStay: ({ stays }) => stays.logHours / (stays.count + 1),
  tooFar,
  oddlyFar: (option, present, totals) => Math.abs(tooFar(option, present, totals)),
};

const CONTEXT_FEATURES: Record<string, (present: Departure) => number> = {
  staying: ({ stayHours }) => Number(Number.isNaN(stayHours)),
  untimed: ({ travelHours }) => Number(Number.isNaN(travelHours)),
  stay: ({ stayHours }) => logHours(stayHours),
  shortStay: ({ stayHours }) => 1 / (1 + 2 * stayHours),
  travel: ({ travelHours }) => logHours(travelHours),
  quickTravel: ({ travelHours }) => 1 / (1 + 10 * travelHours),
  longTravel: ({ travelHours }) => travelHours / (travelHours + 8),
  approach: ({ approachHours }) => logHours(approachHours),
  hourCos: ({ hour }) => Math.cos((hour / 12) * Math.PI),
  hourSin: ({ hour }) => Math.sin((hour / 12) * Math.PI),
};

export const STAY_FEATURE_NAMES = [KERNELS, OPTION_FEATURES, CONTEXT_FEATURES].flatMap(Object.keys);
export const OPTION_WIDTH = padded(KERNEL_LIST.length + Object.keys(OPTION_FEATURES).length);
export const STAY_CONTEXT_WIDTH = padded(Object.keys(CONTEXT_FEATURES).length);

/** The features of some options, and what each gains as a log-probability before anything has been fitted. */
export function describeOptions(
  moves: Moves,
  now: QueryTime,
  chances: Pick<Option, "place" | "probability">[],
  rowCount: number,
) {
  const options = chances.map(({ place, probability }): Option => {
    const way = { all: 0, travel: 0, sameTravel: 0, shorter: 0 };
    return { place, probability, sums: KERNEL_LIST.map(() => 0), way, stays: { count: 0, logHours: 0 } };
  });
  const { present } = moves;
  const totals = measure(moves, now, options);
  const rows = new Float32Array(rowCount * OPTION_WIDTH);
  const gains = options.map((option, at) => {
    const lifts = KERNEL_LIST.map((_, kernel) => liftOf(option, totals, kernel));
    const others = Object.values(OPTION_FEATURES).map((feature) => feature(option, present, totals) || 0);
    rows.set([...lifts, ...others], at * OPTION_WIDTH);
    const repeat = isLast(option, present) * Math.min(0, Math.log((4 * repeatRate(totals)) / option.probability));
    return KERNEL_LIST.reduce((gain, { prior = 0 }, kernel) => gain + prior * lifts[kernel]!, repeat);
  });
  const context = new Float32Array(STAY_CONTEXT_WIDTH);
  context.set(Object.values(CONTEXT_FEATURES).map((feature) => feature(present) || 0));
  return { rows, context, gains };
}
