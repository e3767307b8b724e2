import { createHash } from "node:crypto";
import { activityLessonPrompt, locationLessonPrompt } from "../prompts/zhmf.ts";
import type { ModelClient } from "../src/chat/client.ts";
import type { Step } from "../src/domain/decisions.ts";
import type { Lesson } from "../src/domain/lesson.ts";
import { labelOf, type Prediction } from "../src/domain/prediction.ts";
import type { Scene } from "../src/domain/scene.ts";
import { formatHour } from "../src/domain/time.ts";
import { UNCATEGORISED } from "../src/domain/view.ts";
import type { Visit } from "../src/domain/visit.ts";
import { type Present, presentOf } from "../src/ranker/evidence/present.ts";
import { TRIP_CONTEXT } from "../src/ranker/zhmf/similar-trips.ts";
import { occasionOf } from "./briefing.ts";
import { Consultation, NoAnswer } from "./consultation.ts";
import { engineFor } from "./executor.ts";
import { type AgentOptions, keeps } from "./options.ts";
import { memoryKey } from "./recall.ts";

/** A prediction, the scene in which it was made, and the visit that followed. */
export interface Outcome {
  scene: Scene;
  prediction: Prediction;
  visit: Visit;
}

type Miss = Pick<Lesson, "level" | "predicted" | "actual" | "surprise" | "text">;

/** Activity lessons are shared, so the time is given to the hour and the last place by its category alone. */
function setting({ timed, weekend, hour }: Present, after: string | undefined): string {
  const when = timed ? `On a ${weekend ? "weekend" : "weekday"} around ${formatHour(Math.round(hour))}` : "Next";
  return after === undefined ? when : `${when}, after ${after}`;
}

function activityMiss({ prediction, visit }: Outcome, present: Present): Miss | undefined {
  const planned = prediction.plan.length > 0 ? prediction.plan : prediction.intention.categories;
  const predicted = planned[0]?.category ?? UNCATEGORISED;
  const actual = present.view.place(visit.place)?.category ?? visit.category ?? UNCATEGORISED;
  if (actual === UNCATEGORISED || predicted === UNCATEGORISED || predicted === actual) return undefined;
  const surprise = 1 - (planned.find(({ category }) => category === actual)?.probability ?? 0);
  const text = `${setting(present, present.last?.place.category)}, the plan said ${predicted} but it was ${actual}.`;
  return { level: "activity", predicted, actual, surprise, text };
}

function locationMiss({ prediction, visit }: Outcome, present: Present): Miss | undefined {
  const [first] = prediction.places;
  if (!first || first.id === visit.place) return undefined;
  const surprise = 1 - (prediction.places.find(({ id }) => id === visit.place)?.probability ?? 0);
  const after = present.last && labelOf(present.last.place);
  const text = `${setting(present, after)}, they went to ${labelOf({ ...visit, id: visit.place })}, not ${labelOf(first)}.`;
  return { level: "location", predicted: first.id, actual: visit.place, surprise, text };
}

/** ZHMF eq. 5 and 6 as published: the model says what the prediction overlooked. */
function reflect(miss: Miss, { scene, prediction, visit }: Outcome, { prompts }: AgentOptions, chat: Consultation) {
  const occasion = { ...occasionOf(scene, TRIP_CONTEXT), target: visit };
  if (miss.level === "activity")
    return chat.ask(activityLessonPrompt.write({ ...occasion, ...miss }, prompts["activity-lesson"]));
  const places = { predicted: prediction.places[0]!, actual: visit };
  return chat.ask(locationLessonPrompt.write({ ...occasion, ...places }, prompts["location-lesson"]));
}

/**
 * The reflector after the outcome: a lesson for each level at which the prediction missed. Each states the miss; on
 * the llm engine the model's reflection follows, and `steps` says how that went.
 */
export async function writeLessons(
  outcome: Outcome,
  options: AgentOptions,
  models?: ModelClient,
  signal?: AbortSignal,
) {
  const { scene, visit } = outcome;
  const { user, place, atMs } = visit;
  const agent = "reflector";
  const present = presentOf(scene);
  const reflects = engineFor(agent, options, models) === "llm" && options.memory.lessons > 0;

  const learn = async (miss: Miss) => {
    const chat = models && new Consultation(models, options, { agent, user, signal });
    let reflection: string | undefined;
    let fallback: string | null = null;
    try {
      if (chat && reflects) reflection = await reflect(miss, outcome, options, chat);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      fallback = error.message;
    }
    const key = await memoryKey(miss.level, { scene, chat }, reflection);
    const identity = JSON.stringify([miss.level, key.embedder, user, place, atMs]);
    const id = createHash("sha256").update(identity).digest("hex").slice(0, 32);
    const text = reflection ? `${miss.text} On reflection: ${reflection}` : miss.text;
    const step: Step = { agent, engine: reflection ? "llm" : "local", fallback, ...chat?.record };
    return { lesson: { id, user, atMs, knownAtMs: atMs, ...miss, ...key, text } satisfies Lesson, step };
  };

  const misses = [keeps(options, "plan") && activityMiss(outcome, present), locationMiss(outcome, present)];
  const learned = await Promise.all(misses.flatMap((miss) => (miss && keeps(options, "lessons") ? [learn(miss)] : [])));
  return { lessons: learned.map(({ lesson }) => lesson), steps: learned.map(({ step }) => step) };
}
