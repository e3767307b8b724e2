import { z } from "zod";
import { AgentChat } from "../../agents/agent-chat.ts";
import type { Services } from "../../agents/executor.ts";
import { noteKey } from "../../agents/recall.ts";
import { best } from "../collections/sorted.ts";
import { recalledLessonSchema } from "../domain/decisions.ts";
import { parseInput, WhitherError } from "../domain/errors.ts";
import type { Lesson } from "../domain/lesson.ts";
import { formatInstant } from "../domain/time.ts";
import { idSchema, noteSchema } from "../domain/visit.ts";
import { wordsOf } from "../notes/words.ts";
import type { Store } from "../store/store.ts";
import type { StoredScenes } from "./stored-scenes.ts";

const WHOSE = "Null without a user, as it could tell whose it was.";

export const listedLessonSchema = recalledLessonSchema.omit({ similarity: true, note: true }).extend({
  id: z.string().describe("What `remove` takes."),
  at: z.string().nullable().describe(`The visit's time. ${WHOSE}`),
  note: z.string().nullable().describe("The note that it explains."),
});
export type ListedLesson = z.infer<typeof listedLessonSchema>;

export const lessonFilterSchema = z.strictObject({
  user: idSchema.optional().describe("Lessons from this user's visits. Without it, the shared lessons alone."),
  level: recalledLessonSchema.shape.level.optional(),
});
export type LessonFilter = z.input<typeof lessonFilterSchema>;

/** An embedding model's cosine from which a note counts as found. */
const FOUND = 0.4;

function listed({ id, level, predicted, actual, surprise, text, atMs, note }: Lesson, isOwn: boolean): ListedLesson {
  return {
    id,
    level,
    predicted,
    actual,
    surprise,
    text,
    at: isOwn ? formatInstant(atMs) : null,
    note: note?.text ?? null,
  };
}

/** What the reflector has learned, for a person to see and correct. A user's own lessons are shown to that user alone. */
export class Memory {
  readonly #store: Store;
  readonly #scenes: StoredScenes;
  readonly #services: Services;

  constructor(store: Store, scenes: StoredScenes, services: Services) {
    this.#store = store;
    this.#scenes = scenes;
    this.#services = services;
  }

  /** The latest first. */
  async list(filter: LessonFilter = {}): Promise<ListedLesson[]> {
    const { user, level } = parseInput(lessonFilterSchema, filter, "The choice of lessons");
    const all = (await this.#scenes.current()).memory.all();
    return all
      .filter((lesson) => (user === undefined ? lesson.level === "activity" : lesson.user === user))
      .filter((lesson) => lesson.level === (level ?? lesson.level))
      .map((lesson) => listed(lesson, user !== undefined))
      .reverse();
  }

  /** The lessons that hold the most of these words and, with an embedding model, the notes that mean the like. */
  async search(
    text: string,
    { count = 10, ...filter }: LessonFilter & { count?: number | undefined } = {},
  ): Promise<ListedLesson[]> {
    const asked = parseInput(noteSchema, text, "The search");
    const [lessons, words] = [await this.list(filter), wordsOf(asked)];
    const { user } = parseInput(lessonFilterSchema, filter, "The choice of lessons");
    const { models } = this.#services;
    const chat =
      models && user !== undefined
        ? new AgentChat(models, { name: { id: "memory", agent: "memory" }, user })
        : undefined;
    const key = await noteKey(asked, chat);
    const recall = (await this.#scenes.current()).memory.recallFor(user ?? "", Infinity);
    const alike = (key.isModel ? recall({ level: "note", count, ...key }) : []).filter(
      ({ similarity }) => similarity >= FOUND,
    );
    const scored = lessons.map((lesson) => {
      const share = wordsOf(lesson.text).filter((word) => words.includes(word)).length / words.length || 0;
      return { lesson, score: Math.max(share, alike.find(({ id }) => id === lesson.id)?.similarity ?? 0) };
    });
    return best(scored, count, ({ score }) => score).flatMap(({ lesson, score }) => (score > 0 ? lesson : []));
  }

  /** With a user, only a lesson from that user's visits can go. */
  async remove(id: string, { user }: Pick<LessonFilter, "user"> = {}): Promise<{ id: string }> {
    const isTheirs = user === undefined || (await this.list({ user })).some((lesson) => lesson.id === id);
    if (isTheirs && (await this.#store.removeLesson(id))) return { id };
    throw new WhitherError("not-found", `There is no lesson "${id}".`, 'Take its id from "whither memory list".');
  }
}
