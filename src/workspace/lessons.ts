import { AgentChat } from "../../agents/agent-chat.ts";
import { memoryKey } from "../../agents/recall.ts";
import { writeHnswFolder } from "../../memory/export.ts";
import { embedderName } from "../../memory/reflective-memory.ts";
import { LessonRetriever } from "../../memory/retriever.ts";
import { best } from "../collections/sorted.ts";
import { getOrCreate } from "../collections/tally.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Lesson } from "../domain/lesson.ts";
import { readTime } from "../domain/time.ts";
import type { Whither } from "./whither.ts";

const LEVELS = ["activity", "location"] as const;

/**
 * One user's lessons and the shared ones, as a LangChain retriever. A query that is a time recalls what the agents
 * would recall then. Any other text is embedded, which needs an embedding model, and sees the lessons before `asOf`.
 *
 * @example
 * const documents = await lessonRetriever(whither, { user: "349" }).invoke("2012-12-21T08:30");
 */
export function lessonRetriever(
  { services: { scenes, models } }: Whither,
  { user, count = 4, asOf }: { user: string; count?: number; asOf?: string },
): LessonRetriever {
  return new LessonRetriever(async (text) => {
    const at = readTime(text) && text;
    const scene = scenes.open(await scenes.resolve({ user, at, asOf }));
    const chat = models && new AgentChat(models, { name: { id: "retriever", agent: "retriever" }, user });
    const [vector] = at ? [] : ((await chat?.embed([{ text }])) ?? []);
    if (!at && !vector) {
      const cause = chat?.record.mended?.[0] ?? "no embedding model is named";
      throw new WhitherError(
        "unavailable",
        `Lessons cannot be found by words (${cause}).`,
        "Ask with a time such as 2012-12-21T08:30, or give a working embeddingModel.",
      );
    }
    const recalled = await Promise.all(
      LEVELS.map(async (level) => {
        const key = vector
          ? { embedder: embedderName(chat!.embeddingModel!), vector }
          : await memoryKey(level, { scene, chat });
        return scene.recall({ level, count, ...key });
      }),
    );
    return best(recalled.flat(), count, ({ similarity }) => similarity);
  });
}

/** A set of lessons whose vectors can be compared. */
export interface MemorySpace {
  /** The embedder and the vectors' length, as in "model:text-embedding-3-small/1536". */
  space: string;
  lessons: number;
}

async function lessonsBySpace({ scenes }: Whither): Promise<[string, Lesson[]][]> {
  const spaces = new Map<string, Lesson[]>();
  for (const lesson of (await scenes.current()).memory.all()) {
    getOrCreate(spaces, `${lesson.embedder}/${lesson.vector.length}`, () => []).push(lesson);
  }
  return [...spaces].sort(([, one], [, other]) => other.length - one.length);
}

/** The workspace's vector spaces, the largest first. */
export async function memorySpaces(whither: Whither): Promise<MemorySpace[]> {
  return (await lessonsBySpace(whither)).map(([space, { length }]) => ({ space, lessons: length }));
}

/**
 * Writes one vector space, by default the largest, to a folder that `HNSWLib.load` opens. `others` are those left out.
 *
 * @example
 * await exportMemory(whither, "lessons");
 * const store = await HNSWLib.load("lessons", embeddings);
 */
export async function exportMemory(
  whither: Whither,
  folder: string,
  wanted?: string,
  { overwrite }: { overwrite?: boolean } = {},
): Promise<MemorySpace & { others: MemorySpace[] }> {
  const spaces = await lessonsBySpace(whither);
  if (spaces.length === 0)
    throw new WhitherError(
      "not-found",
      "The memory holds no lessons.",
      "Run `whither fit` or `whither observe` first.",
    );
  const [space, lessons] = spaces.find(([name]) => name === (wanted ?? name)) ?? [];
  if (!space || !lessons) {
    throw new WhitherError(
      "not-found",
      `There is no space "${wanted}".`,
      `Choose one of: ${spaces.map(([name]) => name).join(", ")}.`,
    );
  }
  await writeHnswFolder(lessons, folder, overwrite);
  const others = (await memorySpaces(whither)).filter((other) => other.space !== space);
  return { space, lessons: lessons.length, others };
}
