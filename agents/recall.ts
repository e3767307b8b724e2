import type { RecalledLesson } from "../src/core/decisions.ts";
import type { Lesson } from "../src/core/lesson.ts";
import { presentOf } from "../src/models/evidence/present.ts";
import { MIN_SIMILARITY, situationKey } from "../src/models/lessons.ts";
import type { Turn } from "./agent.ts";

/** The lessons from the situations most like this one. */
export function recallLessons(level: Lesson["level"], { scene, options }: Turn): RecalledLesson[] {
  const lessons = scene.recall({ level, count: options.memory.lessons, ...situationKey(presentOf(scene), level) });
  return lessons.filter(({ similarity }) => similarity > MIN_SIMILARITY);
}
