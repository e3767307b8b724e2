import { createHash } from "node:crypto";
import { activityLessonPrompt, locationLessonPrompt } from "../../prompts/zhmf.ts";
import type { Lesson } from "../../src/domain/lesson.ts";
import { labelOf } from "../../src/domain/prediction.ts";
import { formatHour } from "../../src/domain/time.ts";
import { UNCATEGORISED } from "../../src/domain/view.ts";
import { meaningFromLessons, NOTE_LESSONS_READ } from "../../src/notes/by-lessons.ts";
import { type QueryTime, queryTimeOf } from "../../src/ranker/evidence/query-time.ts";
import { allOf } from "../../src/runtime/all-of.ts";
import type { Engines, Outcome, Turn, WithChat } from "../agent.ts";
import { occasionOf } from "../prompt-evidence.ts";
import { memoryKey, noteKey, type WithMemory } from "../recall.ts";
import { TRIP_CONTEXT } from "../zhmf/similar-trips.ts";
import { noteLesson } from "./note-lesson.ts";

type LearningTurn = Turn<unknown, WithMemory>;
type Miss = Pick<Lesson, "level" | "predicted" | "actual" | "surprise" | "text" | "note">;

/** Activity lessons are shared, so the time is given to the hour and the last place by its category alone. */
function setting({ timed, weekend, hour }: QueryTime, after: string | undefined): string {
  const when = timed ? `On a ${weekend ? "weekend" : "weekday"} around ${formatHour(Math.round(hour))}` : "Next";
  return after === undefined ? when : `${when}, after ${after}`;
}

function activityMiss({ prediction, visit }: Outcome, now: QueryTime): Miss | undefined {
  const planned = prediction.plan;
  const predicted = planned[0]?.category ?? UNCATEGORISED;
  const actual = now.view.place(visit.place)?.category ?? visit.category ?? UNCATEGORISED;
  if (actual === UNCATEGORISED || predicted === UNCATEGORISED || predicted === actual) return undefined;
  const surprise = 1 - (planned.find(({ category }) => category === actual)?.probability ?? 0);
  const text = `${setting(now, now.last?.place.category)}, the plan said ${predicted} but it was ${actual}.`;
  return { level: "activity", predicted, actual, surprise, text };
}

function locationMiss({ prediction, visit }: Outcome, now: QueryTime): Miss | undefined {
  const [first] = prediction.places;
  if (!first || first.id === visit.place) return undefined;
  const surprise = 1 - (prediction.places.find(({ id }) => id === visit.place)?.probability ?? 0);
  const after = now.last && labelOf(now.last.place);
  const text = `${setting(now, after)}, they went to ${labelOf({ ...visit, id: visit.place })}, not ${labelOf(first)}.`;
  return { level: "location", predicted: first.id, actual: visit.place, surprise, text };
}

/** ZHMF eq. 5 and 6 as published: the model says what the prediction overlooked. */
function reflect(miss: Miss, { prediction, visit }: Outcome, { scene, chat }: WithChat<LearningTurn>): Promise<string> {
  const occasion = { ...occasionOf(scene, TRIP_CONTEXT), target: visit };
  if (miss.level === "activity") return chat.ask(activityLessonPrompt, { ...occasion, ...miss });
  const planned = prediction.plan[0]?.category;
  return chat.ask(locationLessonPrompt, { ...occasion, planned, predicted: prediction.places[0]!, actual: visit });
}

function filed(miss: Miss, key: Pick<Lesson, "embedder" | "vector">, { user, place, atMs }: Outcome["visit"]): Lesson {
  const identity = JSON.stringify([miss.level, key.embedder, user, place, atMs]);
  const id = createHash("sha256").update(identity).digest("hex").slice(0, 32);
  return { id, user, atMs, knownAtMs: atMs, ...miss, embedder: key.embedder, vector: key.vector };
}

/** A visit with a note teaches what the note means and nothing else, so that no shared lesson is made from one. */
async function lessonsFromNote(note: string, outcome: Outcome, { scene, chat }: LearningTurn): Promise<Lesson[]> {
  const key = await noteKey(note, chat);
  const [earlier] = meaningFromLessons(
    scene.recall({ level: "note", count: NOTE_LESSONS_READ, ...key }),
    scene.view,
  ).lessons;
  const lesson = noteLesson(note, outcome, earlier?.actual, scene.view);
  return lesson ? [filed(lesson, key, outcome.visit)] : [];
}

/** A lesson for each level at which the prediction missed. Each states the miss, followed by any reflection. */
async function lessonsFrom(outcome: Outcome, turn: LearningTurn, reflectOn?: (miss: Miss) => Promise<string>) {
  const { note } = turn.scene.query;
  if (turn.options.memory.lessons === 0) return [];
  if (note && outcome.prediction.intention.note) return lessonsFromNote(note, outcome, turn);
  const now = queryTimeOf(turn.scene);
  const misses = [activityMiss(outcome, now), locationMiss(outcome, now)].filter((miss) => miss !== undefined);
  return allOf(
    misses.map(async (miss) => {
      const reflection = await reflectOn?.(miss);
      const text = reflection ? `${miss.text} On reflection: ${reflection}` : miss.text;
      return filed({ ...miss, text }, await memoryKey(miss.level, turn, reflection), outcome.visit);
    }),
  );
}

/** The reflector after the outcome. */
export const learning: Engines<Outcome, LearningTurn, Lesson[]> = {
  local: (outcome, turn) => lessonsFrom(outcome, turn),
  llm: (outcome, turn) => lessonsFrom(outcome, turn, (miss) => reflect(miss, outcome, turn)),
};
