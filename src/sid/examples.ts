import type { Random } from "../collections/random.ts";
import type { Moment } from "../domain/time.ts";
import type { Stop, View } from "../domain/view.ts";
import type { SidOptions } from "./options.ts";

/** What the generator or the chat model reads. */
export interface Question {
  /** A window of visits by one user, oldest first. */
  stops: readonly Stop[];
  /** How many of them come before the visit asked for: all, unless this is a fill-in-the-blank. */
  before: number;
  /** When that visit is made, if that is given. */
  at: Moment | null;
}

/** A segment of one user's visits, from `start` up to `end`, and the visit in it that is asked for. */
export interface Example {
  trail: readonly Stop[];
  start: number;
  end: number;
  target: number;
}

/**
 * GNPR-SID appendix A.1.1: a short history stays whole, one of under two segments gives two that overlap, and a
 * longer one is cut into segments that do not. Returns where each segment ends.
 */
export function segmentEnds(length: number, segment: number, random: Random): number[] {
  if (length <= segment) return [length];
  if (length < 2 * segment) return [length, segment + Math.floor(random() * (length - segment))];
  return Array.from({ length: Math.ceil(length / segment) }, (_, count) => length - count * segment);
}

/**
 * The training examples. The paper crops each history once. With more `shifts` it is cropped again without its last
 * visit, then without its last two and so on, until at a segment's length of shifts every visit has ended a segment.
 */
export function examplesOf(
  view: View,
  { crop, blanks, window, shifts }: Pick<SidOptions, "crop" | "blanks"> & { window: number; shifts: number },
  random: Random,
): Example[] {
  const segment = window + 1;
  return view.users().flatMap((user) => {
    const trail = view.visitsBy(user).last(Infinity);
    const ends = crop
      ? Array.from({ length: shifts }, (_, shift) => segmentEnds(trail.length - shift, segment, random)).flat()
      : [trail.length];
    return [...new Set(ends)]
      .filter((end) => end >= 2)
      .map((end) => {
        const start = Math.max(0, end - segment);
        // Appendix A.1.2: some examples ask for a visit from inside the segment, and show those on both sides of it.
        const target = random() < blanks ? start + Math.floor(random() * (end - 1 - start)) : end - 1;
        return { trail, start, end, target };
      });
  });
}

/** Parts an example into what is shown and what is asked for. */
export function questionOf({ trail, start, end, target }: Example): { question: Question; answer: Stop } {
  const answer = trail[target]!;
  const stops = trail.slice(start, end).toSpliced(target - start, 1);
  const at = { atMs: answer.atMs, offsetMin: answer.offsetMin };
  return { question: { stops, before: target - start, at }, answer };
}
