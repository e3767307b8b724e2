import { z } from "zod";
import { DEFAULT_SEED, seededRandom, shuffled } from "../../src/collections/random.ts";
import { Tally } from "../../src/collections/tally.ts";
import { localDay, localHour, type Moment, weekdayOf } from "../../src/domain/time.ts";
import type { Place, Stop, View } from "../../src/domain/view.ts";
import { defineAgent } from "../agent.ts";
import { paperPool } from "../paper-pool.ts";
import { occasionOf } from "../prompt-evidence.ts";

export const poolOptionsSchema = z.strictObject({
  size: z.int().min(1).max(180).default(30).describe("B: how many candidates the model sees."),
  historyShare: z.number().min(0).max(1).default(0.9).describe("ρ: the share that comes from the user's past."),
  nearest: z.int().min(0).max(1000).default(50).describe("Z: how many nearby places enter the pool."),
  bucketHours: z.int().min(1).max(24).default(3).describe("The width of the hour buckets in eq. 11."),
  variant: z
    .enum(["hybrid", "random", "spatial-only", "history-only"])
    .default("hybrid")
    .describe("The paper's filter, or one of its three ablations."),
});
export type PoolOptions = z.output<typeof poolOptionsSchema>;

/** IntentPOI eq. 11: visits, plus those on the target's weekday, plus those in its hour bucket. */
export function visitingScores(stops: Stop[], target: Moment | null, bucketHours: number): Tally<Place> {
  const weekday = target && weekdayOf(localDay(target));
  const bucket = target && Math.floor(localHour(target) / bucketHours);
  const scores = new Tally<Place>();
  // Latest first, so that ties go to the place visited last.
  for (const { place, day, hour } of stops.toReversed()) {
    scores.add(place, 1 + Number(weekdayOf(day) === weekday) + Number(Math.floor(hour / bucketHours) === bucket));
  }
  return scores;
}

/**
 * IntentPOI eq. 10 and its hybrid filter: the best ρB past places, then the nearest until there are B. Where one
 * source runs short the other fills in. `admits` narrows both, as when only new places are wanted.
 */
export function filteredPool(
  view: View,
  user: string,
  target: Moment | null,
  { size, historyShare, nearest, bucketHours, variant }: PoolOptions,
  admits: (place: Place) => boolean = () => true,
): Place[] {
  const stops = view.visitsBy(user).last(Infinity);
  const here = stops.findLast(({ place }) => place.cell !== "")?.place;
  const scores = visitingScores(stops, target, bucketHours);
  const past = [...scores.keys()].filter(admits).sort((one, other) => scores.count(other) - scores.count(one));
  const near = here ? view.nearest(here, nearest).filter(admits) : [];
  const ordered = {
    hybrid: () => [...past.slice(0, Math.round(historyShare * size)), ...near, ...past],
    random: () => shuffled(new Set([...past, ...near]), seededRandom(DEFAULT_SEED + stops.length)),
    "spatial-only": () => near,
    "history-only": () => past,
  }[variant]();
  return [...new Set(ordered)].slice(0, size);
}

export const intentPoiPool = defineAgent({
  name: "intent-poi-pool",
  description: "Filters past and nearby places into a short list, with no model (IntentPOI eq. 10-11).",
  writes: ["candidates"],
  options: z.object({ pool: poolOptionsSchema.prefault({}) }),
  sharesOptions: true,
  local: (_, { scene, options }) =>
    paperPool(scene, (admits) =>
      filteredPool(scene.view, scene.query.user, occasionOf(scene, 0).target, options.pool, admits),
    ),
});
