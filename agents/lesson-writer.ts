import { createHash } from "node:crypto";
import type { Lesson } from "../src/core/lesson.ts";
import { labelOf, type Prediction } from "../src/core/prediction.ts";
import type { Scene } from "../src/core/scene.ts";
import { formatHour } from "../src/core/time.ts";
import { UNCATEGORISED } from "../src/core/view.ts";
import type { Visit } from "../src/core/visit.ts";
import { type Present, presentOf } from "../src/models/evidence/present.ts";
import { situationKey } from "../src/models/lessons.ts";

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

/** The reflector after the outcome (ZHMF eq. 5 and 6): a lesson for each level at which the prediction missed. */
export function writeLessons(outcome: Outcome): Lesson[] {
  const { user, place, atMs } = outcome.visit;
  const present = presentOf(outcome.scene);
  return [activityMiss(outcome, present), locationMiss(outcome, present)].flatMap((miss) => {
    if (!miss) return [];
    const key = situationKey(present, miss.level);
    const identity = JSON.stringify([miss.level, key.embedder, user, place, atMs]);
    const id = createHash("sha256").update(identity).digest("hex").slice(0, 32);
    return [{ id, user, atMs, knownAtMs: atMs, ...miss, ...key }];
  });
}
