/** How many of the first `length` items pass `isBefore`, in a list where those that pass come first. */
export function countBefore<T>(items: ArrayLike<T>, isBefore: (item: T) => boolean, length = items.length): number {
  let low = 0;
  let high = length;
  if (high === 0 || isBefore(items[high - 1]!)) return high;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle]!)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The `count` items with the highest scores, best first. Ties keep their order. */
export function best<T>(items: Iterable<T>, count: number, scoreOf: (item: T) => number): T[] {
  const kept: T[] = [];
  const scores: number[] = [];
  if (count <= 0) return kept;
  for (const item of items) {
    const score = scoreOf(item);
    if (kept.length === count && !(score > scores[count - 1]!)) continue;
    let at = Math.min(kept.length, count - 1);
    for (; at > 0 && scores[at - 1]! < score; at--) {
      scores[at] = scores[at - 1]!;
      kept[at] = kept[at - 1]!;
    }
    scores[at] = score;
    kept[at] = item;
  }
  return kept;
}
