import { getOrCreate } from "../src/collections/tally.ts";
import type { RecalledLesson } from "../src/domain/decisions.ts";
import type { Lesson, LessonQuery, Recall } from "../src/domain/lesson.ts";
import { LessonIndex } from "./lesson-index.ts";

/** Activity lessons share an index; the others have one for each user. Vector spaces never mix. */
function indexName({ level, embedder, vector }: Omit<LessonQuery, "count">, user: string): string {
  return JSON.stringify([level, embedder, vector.length, level === "activity" ? null : user]);
}

/** The name of an embedding model's vector space. The prefix keeps it apart from the keyless ones. */
export function embedderName(model: string): string {
  return `model:${model}`;
}

const authors = new WeakMap<RecalledLesson, string>();

/** Whose visits these lessons came from. It serves only to file a cached reply where `forget` will find it. */
export function authorsOf(lessons: readonly RecalledLesson[]): string[] {
  return lessons.flatMap((lesson) => authors.get(lesson) ?? []);
}

/** ZHMF's long-term memory. It is derived from the stored lessons, and nothing of it is written to disk. */
export class ReflectiveMemory {
  readonly #indexes = new Map<string, LessonIndex>();
  readonly #byId = new Map<string, Lesson>();

  /** Ignores lessons that it already holds. */
  add(lessons: Iterable<Lesson>): void {
    for (const lesson of lessons) {
      if (this.#byId.has(lesson.id)) continue;
      this.#byId.set(lesson.id, lesson);
      getOrCreate(this.#indexes, indexName(lesson, lesson.user), () => new LessonIndex()).add(lesson);
    }
  }

  /** In the order added. */
  all(): Lesson[] {
    return [...this.#byId.values()];
  }

  /** What one user's query may recall. The results do not say whose lessons they are. */
  recallFor(user: string, cutoffMs: number): Recall {
    return (query) => {
      const index = query.count > 0 ? this.#indexes.get(indexName(query, user)) : undefined;
      return (index?.search(query.vector, query.count, cutoffMs) ?? []).map(({ lesson, similarity }) => {
        const { id, level, predicted, actual, surprise, text, note } = lesson;
        const own = level !== "activity" && { id, ...(note && { note }) };
        const recalled = { ...own, level, predicted, actual, surprise, similarity, text };
        authors.set(recalled, lesson.user);
        return recalled;
      });
    };
  }
}
