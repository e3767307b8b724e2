import { notePrompt } from "../../prompts/note.ts";
import { best } from "../../src/collections/sorted.ts";
import { vocabularyOf } from "../../src/notes/vocabulary.ts";
import { KERNEL } from "../../src/ranker/evidence/kernels.ts";
import { evidenceOf } from "../../src/ranker/evidence/query-evidence.ts";
import type { Turn, WithChat } from "../agent.ts";
import { modelSays, occasionOf } from "../prompt-evidence.ts";
import { type Interpretation, OUTRIGHT } from "./note.ts";

const USUAL_PLACES = 20;
const TRIP_VISITS = 3;
const RULED_OUT = 1e-6;
const NEARBY_KM = 1;
const ASKED_FOR_NEW = 0.999;

/** Has a chat model read a note, which can also rule things out and set limits. It is shown the keyless reading's places. */
export async function interpretByModel(
  note: string,
  local: Interpretation,
  { scene, chat }: WithChat<Turn>,
): Promise<Interpretation> {
  const { own, habits } = evidenceOf(scene);
  const usual = best(own, USUAL_PLACES, ({ weight }) => weight).map(({ place }) => place);
  const shown = [...usual, ...local.places.keys()];
  const written = await chat.ask(notePrompt, {
    ...occasionOf(scene, TRIP_VISITS),
    note,
    categories: vocabularyOf(scene).categories,
    places: new Map(shown.map((place) => [place, habits.places.get(place)?.sums[KERNEL.all] ?? 0])),
    lessons: local.remembered.lessons.map(({ text }) => text),
  });
  const read: Interpretation = {
    categories: new Map(),
    places: new Map(),
    summary: `Of the note, ${modelSays(written.meaning)}`,
    remembered: local.remembered,
    certainty: OUTRIGHT.certainty,
    withinKm: written.nearby ? NEARBY_KM : undefined,
    newPlaceProbability: written.somewhereNew ? ASKED_FOR_NEW : undefined,
  };
  for (const category of written.categories) read.categories.set(category, OUTRIGHT.weight);
  for (const category of written.avoidCategories) read.categories.set(category, RULED_OUT);
  for (const place of written.places)
    read.places.set(place, { weight: OUTRIGHT.weight, reason: modelSays("the note asks for it") });
  for (const place of written.avoidPlaces)
    read.places.set(place, { weight: RULED_OUT, reason: modelSays("the note rules it out") });
  const saysNothing = read.categories.size + read.places.size === 0 && !written.nearby && !written.somewhereNew;
  // A private meaning can escape the model, and what the user's own visits taught then stands.
  return saysNothing && local.remembered.place ? local : read;
}
