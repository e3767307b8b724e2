import { z } from "zod";
import { embedderName } from "../memory/reflective-memory.ts";
import { describeSituation } from "../prompts/zhmf.ts";
import type { RecalledLesson } from "../src/domain/decisions.ts";
import type { Lesson, LessonQuery } from "../src/domain/lesson.ts";
import { wordVector } from "../src/notes/words.ts";
import { queryTimeOf } from "../src/ranker/evidence/query-time.ts";
import { MIN_SIMILARITY, situationKey } from "../src/ranker/lessons.ts";
import type { Board, Turn } from "./agent.ts";
import { occasionOf } from "./prompt-evidence.ts";
import { TRIP_CONTEXT } from "./zhmf/similar-trips.ts";

export const memoryOptions = z
  .strictObject({
    lessons: z.int().min(0).max(10).default(2).describe("How many to recall at each level. With 0 none are written."),
  })
  .prefault({});
export type WithMemory = { memory: z.output<typeof memoryOptions> };

type Key = Pick<LessonQuery, "embedder" | "vector">;

/** A note in the embedding model's space; else in the keyless one. */
export async function noteKey(text: string, chat: Turn["chat"]): Promise<Key & { isModel: boolean }> {
  const [vector] = (await chat?.embed([{ text }])) ?? [];
  if (vector) return { embedder: embedderName(chat!.embeddingModel!), vector, isModel: true };
  return { embedder: "words", vector: wordVector(text), isModel: false };
}

/** The situation, followed by any `reflection` on it, in the embedding model's space; else in the keyless one. */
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
  return situationKey(queryTimeOf(scene), level);
}

/** The lessons from the situations most like this one (ZHMF eq. 4). A note is a better guide than those, and replaces them. */
export async function recallLessons(
  level: Lesson["level"],
  turn: Turn<Board<"intent">, WithMemory>,
): Promise<RecalledLesson[]> {
  const count = turn.options.memory.lessons;
  if (count === 0 || turn.board.intent?.note) return [];
  const key = await memoryKey(level, turn);
  const lessons = turn.scene.recall({ level, count, ...key });
  // The floor was chosen for the keyless vectors. Embedding models each have a scale of their own.
  return key.embedder.startsWith(embedderName(""))
    ? lessons
    : lessons.filter(({ similarity }) => similarity > MIN_SIMILARITY);
}
