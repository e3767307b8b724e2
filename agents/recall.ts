import { embedderName } from "../memory/reflective-memory.ts";
import { describeSituation } from "../prompts/zhmf.ts";
import type { RecalledLesson } from "../src/domain/decisions.ts";
import type { Lesson, LessonQuery } from "../src/domain/lesson.ts";
import { presentOf } from "../src/ranker/evidence/present.ts";
import { MIN_SIMILARITY, situationKey } from "../src/ranker/lessons.ts";
import { TRIP_CONTEXT } from "../src/ranker/zhmf/similar-trips.ts";
import type { Turn } from "./agent.ts";
import { occasionOf } from "./briefing.ts";
import { keeps } from "./options.ts";

type Key = Pick<LessonQuery, "embedder" | "vector">;

/** The present, followed by any `reflection` on it, in the embedding model's space; else in the keyless one. */
export async function memoryKey(
  level: Lesson["level"],
  { scene, chat }: Pick<Turn, "scene" | "chat">,
  reflection?: string,
): Promise<Key> {
  if (chat?.embeddingModel) {
    const { trip, target } = occasionOf(scene, TRIP_CONTEXT);
    const text = [describeSituation(trip, target, level), reflection].filter(Boolean).join(". ");
    const [vector] = (await chat.embed([{ text }])) ?? [];
    if (vector) return { embedder: embedderName(chat.embeddingModel), vector };
  }
  return situationKey(presentOf(scene), level);
}

/** The lessons from the situations most like this one (ZHMF eq. 4). */
export async function recallLessons(level: Lesson["level"], turn: Turn): Promise<RecalledLesson[]> {
  const { scene, options } = turn;
  if (options.memory.lessons === 0 || !keeps(options, "lessons")) return [];
  const key = await memoryKey(level, turn);
  const lessons = scene.recall({ level, count: options.memory.lessons, ...key });
  // The floor was chosen for the keyless vectors. Embedding models each have a scale of their own.
  return key.embedder.startsWith(embedderName(""))
    ? lessons
    : lessons.filter(({ similarity }) => similarity > MIN_SIMILARITY);
}
