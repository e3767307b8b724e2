import hnswlib from "hnswlib-node";
import { DEFAULT_SEED } from "../src/collections/random.ts";
import { best, countBefore } from "../src/collections/sorted.ts";
import { getOrCreate } from "../src/collections/tally.ts";
import type { Lesson } from "../src/domain/lesson.ts";

/** The smallest segment. Each larger size is eight times the one before. */
export const SEGMENT_SIZE = 512;
const GROWTH = 8;
const HNSW = { m: 12, efConstruction: 48, randomSeed: DEFAULT_SEED };
const SEARCH_BREADTH = 32;

export interface Match {
  lesson: Lesson;
  similarity: number;
}

/** The cosine of two vectors of length 1. */
export function cosine(first: readonly number[], second: readonly number[]): number {
  let sum = 0;
  for (let at = 0; at < first.length; at++) sum += first[at]! * second[at]!;
  return Math.min(1, sum);
}

/**
 * Lessons in one vector space, in the order in which they became known.
 *
 * A later point would reshape an HNSW graph even if it were filtered out of the results. So the lessons before a cutoff
 * are split into a few segments of fixed sizes, each with a graph that is built in order with a fixed seed, and what
 * remains is scanned exactly. A search therefore gives the same answer whether or not later lessons exist.
 */
export class LessonIndex {
  readonly lessons: Lesson[] = [];
  /** By where the segment ends, which settles its size. */
  readonly #graphs = new Map<number, hnswlib.HierarchicalNSW>();

  add(lesson: Lesson): void {
    const at = countBefore(this.lessons, ({ knownAtMs }) => knownAtMs <= lesson.knownAtMs);
    this.lessons.splice(at, 0, lesson);
    for (const end of this.#graphs.keys()) if (end > at) this.#graphs.delete(end);
  }

  /** ZHMF eq. 4, over the lessons known before the cutoff. Of equally similar lessons the newer comes first. */
  search(vector: number[], count: number, cutoffMs: number): Match[] {
    const known = countBefore(this.lessons, ({ knownAtMs }) => knownAtMs < cutoffMs);
    let end = known - (known % SEGMENT_SIZE);
    const candidates = this.lessons.slice(end, known).reverse();
    while (end > 0) {
      let size = SEGMENT_SIZE;
      while (end % (size * GROWTH) === 0) size *= GROWTH;
      const start = end - size;
      const graph = getOrCreate(this.#graphs, end, () => graphOf(this.lessons.slice(start, start + size)));
      const { neighbors } = graph.searchKnn(vector, Math.min(count, size));
      candidates.push(...neighbors.sort((one, other) => other - one).map((label) => this.lessons[start + label]!));
      end = start;
    }
    return best(candidates, count, (lesson) => cosine(vector, lesson.vector)).map((lesson) => ({
      lesson,
      similarity: cosine(vector, lesson.vector),
    }));
  }
}

function graphOf(lessons: Lesson[]): hnswlib.HierarchicalNSW {
  const graph = new hnswlib.HierarchicalNSW("ip", lessons[0]!.vector.length);
  graph.initIndex({ maxElements: lessons.length, ...HNSW });
  for (const [label, { vector }] of lessons.entries()) graph.addPoint(vector, label);
  graph.setEf(SEARCH_BREADTH);
  return graph;
}
