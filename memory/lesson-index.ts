import hnswlib from "hnswlib-node";
import { DEFAULT_SEED } from "../src/collections/random.ts";
import { best, countBefore } from "../src/collections/sorted.ts";
import type { Lesson } from "../src/domain/lesson.ts";

export const SEGMENT_SIZE = 512;
/** Recall reads this many full segments and the unfinished one, so old lessons fade and its cost is bounded. */
export const SEGMENTS_READ = 4;
const HNSW = { m: 8, efConstruction: 40, randomSeed: DEFAULT_SEED };
const SEARCH_BREADTH = 16;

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
 * A later point would reshape an HNSW graph even if it were filtered out of the results. So each full segment has a
 * graph of its own, built in order with a fixed seed, and what remains before the cutoff is scanned exactly. A search
 * therefore gives the same answer whether or not later lessons exist.
 */
export class LessonIndex {
  readonly lessons: Lesson[] = [];
  readonly #graphs: (hnswlib.HierarchicalNSW | undefined)[] = [];

  add(lesson: Lesson): void {
    const at = countBefore(this.lessons, ({ knownAtMs }) => knownAtMs <= lesson.knownAtMs);
    this.lessons.splice(at, 0, lesson);
    this.#graphs.splice(Math.floor(at / SEGMENT_SIZE));
  }

  /** ZHMF eq. 4, over the lessons known before the cutoff. Of equally similar lessons the newer comes first. */
  search(vector: number[], count: number, cutoffMs: number): Match[] {
    const known = countBefore(this.lessons, ({ knownAtMs }) => knownAtMs < cutoffMs);
    const full = Math.floor(known / SEGMENT_SIZE);
    const candidates = this.lessons.slice(full * SEGMENT_SIZE, known).reverse();
    for (let segment = full - 1; segment >= Math.max(0, full - SEGMENTS_READ); segment--) {
      const { neighbors } = this.#graph(segment).searchKnn(vector, Math.min(count, SEGMENT_SIZE));
      candidates.push(...neighbors.map((label) => this.lessons[segment * SEGMENT_SIZE + label]!));
    }
    return best(candidates, count, (lesson) => cosine(vector, lesson.vector)).map((lesson) => ({
      lesson,
      similarity: cosine(vector, lesson.vector),
    }));
  }

  #graph(segment: number): hnswlib.HierarchicalNSW {
    const built = this.#graphs[segment];
    if (built) return built;
    const lessons = this.lessons.slice(segment * SEGMENT_SIZE, (segment + 1) * SEGMENT_SIZE);
    const graph = new hnswlib.HierarchicalNSW("ip", lessons[0]!.vector.length);
    graph.initIndex({ maxElements: SEGMENT_SIZE, ...HNSW });
    for (const [label, { vector }] of lessons.entries()) graph.addPoint(vector, label);
    graph.setEf(SEARCH_BREADTH);
    this.#graphs[segment] = graph;
    return graph;
  }
}
