import { distanceKm, type Point } from "../../domain/geo.ts";
import { HOUR_MS } from "../../domain/time.ts";
import type { Fix } from "./fix-log.ts";
import { LONGEST_SILENCE_MS } from "./stay.ts";

export interface StayRule {
  radiusKm: number;
  leastMs: number;
}

/** Fixes that lie together: the first one's time, and their centre. */
export interface Segment extends Fix {
  untilMs: number;
  fixes: number;
  openStart: boolean;
  openEnd: boolean;
}

/** More fixes than this in a row are a real excursion. */
const WILD_RUN = 3;
/** No journey over land is faster. A stay that ends in silence ended at least this long before the next fix. */
const FASTEST_KMH = 300;
/** Jitter at the rim of the radius starts a new segment. One whose centre is this near is the same spot. */
const SAME_SPOT_KM = 0.03;

const travelMs = (from: Point, to: Point) => (distanceKm(from, to) / FASTEST_KMH) * HOUR_MS;

/** How many fixes from `at` leap away from `last` and leap back, too soon for a stay there or too fast for a journey. */
function wildRun(last: Fix, fixes: Fix[], at: number, { radiusKm, leastMs }: StayRule): number {
  const first = fixes[at]!;
  const leapKm = distanceKm(last, first);
  for (let count = 1; leapKm > radiusKm && count <= WILD_RUN && at + count < fixes.length; count++) {
    const [wild, back] = [fixes[at + count - 1]!, fixes[at + count]!];
    const missKm = distanceKm(last, back);
    const leastLeapKm = Math.min(leapKm, distanceKm(wild, back));
    const isSpike =
      leastLeapKm > radiusKm + Math.min(radiusKm * 1.5, missKm * 4) && missKm < Math.max(radiusKm, leastLeapKm / 10);
    const tooFast = travelMs(last, first) > first.atMs - last.atMs || travelMs(wild, back) > back.atMs - wild.atMs;
    if (isSpike && (back.atMs - first.atMs < leastMs || (tooFast && missKm < radiusKm))) return count;
  }
  return 0;
}

function* withoutWild(batches: Iterable<Fix[]>, rule: StayRule, onWild: (count: number) => void): Iterable<Fix[]> {
  let last: Fix | undefined;
  let waiting: Fix[] = [];
  /** Leaves the last few waiting, as the fixes that would show them to be wild come with the next batch. */
  function sift(fixes: Fix[], left: number): Fix[] {
    const kept: Fix[] = [];
    let at = 0;
    while (at < fixes.length - left) {
      const wild = last ? wildRun(last, fixes, at, rule) : 0;
      if (wild > 0) onWild(wild);
      at += wild;
      last = fixes[at++]!;
      kept.push(last);
    }
    waiting = fixes.slice(at);
    return kept;
  }
  for (const batch of batches) yield sift(waiting.concat(batch), WILD_RUN);
  yield sift(waiting, 0);
}

/** Moves a segment's centre towards more fixes, the short way round the globe. */
function include(segment: Segment, { lat, lon }: Point, fixes: number): void {
  segment.fixes += fixes;
  const wrapped = (degrees: number) => degrees - 360 * Math.round(degrees / 360);
  segment.lat += ((lat - segment.lat) * fixes) / segment.fixes;
  segment.lon = wrapped(segment.lon + (wrapped(lon - segment.lon) * fixes) / segment.fixes);
}

/** Cuts a track wherever a fix lies a radius from the first of its segment (Li et al., 2008), and at long silences. */
function* segmentsOf(batches: Iterable<Fix[]>, radiusKm: number): Iterable<Segment> {
  let open: { segment: Segment; first: Fix; last: Fix } | undefined;
  for (const batch of batches) {
    for (const fix of batch) {
      const silent = !open || fix.atMs - open.last.atMs > LONGEST_SILENCE_MS;
      if (open && !silent && distanceKm(open.first, fix) < radiusKm) {
        include(open.segment, fix, 1);
        open.segment.untilMs = fix.atMs;
        open.last = fix;
        continue;
      }
      if (open) {
        // A phone at rest falls silent, so the person is taken to be there until they had to leave.
        const leftMs = silent ? 0 : fix.atMs - Math.floor(travelMs(open.last, fix) / 60_000) * 60_000;
        open.segment.untilMs = Math.max(open.last.atMs, leftMs);
        open.segment.openEnd = silent;
        yield open.segment;
      }
      const { lat, lon, atMs, offsetMin } = fix;
      const segment = { lat, lon, atMs, offsetMin, untilMs: atMs, fixes: 1, openStart: silent, openEnd: true };
      open = { segment, first: fix, last: fix };
    }
  }
  if (open) yield open.segment;
}

/** The segments of one person's track that last long enough, and those at its edges, however short. */
export function* findStays(
  batches: Iterable<Fix[]>,
  rule: StayRule,
  onWild: (count: number) => void,
): Iterable<Segment> {
  const counts = ({ atMs, untilMs, openStart, openEnd }: Segment) =>
    untilMs - atMs >= rule.leastMs || openStart || openEnd;
  let stay: Segment | undefined;
  for (const next of segmentsOf(withoutWild(batches, rule, onWild), rule.radiusKm)) {
    if (stay && !stay.openEnd && distanceKm(stay, next) < SAME_SPOT_KM) {
      include(stay, next, next.fixes);
      Object.assign(stay, { untilMs: next.untilMs, openEnd: next.openEnd });
      continue;
    }
    if (stay && counts(stay)) yield stay;
    stay = next;
  }
  if (stay && counts(stay)) yield stay;
}
