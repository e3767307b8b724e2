import { best } from "../../src/collections/sorted.ts";
import type { Intention, NoteReading } from "../../src/domain/decisions.ts";
import { labelOf } from "../../src/domain/prediction.ts";
import { type Place, UNCATEGORISED } from "../../src/domain/view.ts";
import { meaningFromLessons, NOTE_LESSONS_READ, type Remembered } from "../../src/notes/by-lessons.ts";
import { categoriesByMeaning, type Meaning, REFERENCE_CATEGORIES, textsFor } from "../../src/notes/by-meaning.ts";
import { categoriesByWords, placesByWords } from "../../src/notes/by-words.ts";
import { CALLS_FOR, calledCategories, heeded, type Weights } from "../../src/notes/reading.ts";
import { vocabularyOf } from "../../src/notes/vocabulary.ts";
import { wordsOf } from "../../src/notes/words.ts";
import type { QueryTime } from "../../src/ranker/evidence/query-time.ts";
import { summarise } from "../../src/ranker/intention-model.ts";
import { reweighted } from "../../src/ranker/plan.ts";
import { categoryChances } from "../../src/ranker/ranker.ts";
import type { Turn } from "../agent.ts";
import type { AgentChat } from "../agent-chat.ts";
import { noteKey, type WithMemory } from "../recall.ts";

const CATEGORIES_KEPT = 32;
const CATEGORIES_LISTED = 20;
/** The weight of what a note asks for outright, and the chance that it is right. */
export const OUTRIGHT = { weight: 2 * CALLS_FOR, certainty: 0.8 };
/** Among the places of a remembered category, the remembered one gains this after one visit, and after more. */
const SAME_PLACE = { likely: 2, once: 20, again: 200 };

/** What was made of a note, before it is put in words. */
export interface Interpretation {
  categories: Weights<string>;
  places: Map<Place, { weight: number; reason: string }>;
  summary: string | undefined;
  remembered: Remembered;
  certainty: number;
  withinKm?: number | undefined;
  newPlaceProbability?: number | undefined;
}

async function meaningOf(vector: number[], categories: string[], chat: AgentChat): Promise<Meaning | undefined> {
  const vectors = await chat.embedTerms([...categories, ...REFERENCE_CATEGORIES], textsFor);
  return vectors && categoriesByMeaning(vector, categories, vectors);
}

/** Asks for a place: its category gains `forKind`, and the place itself `forPlace` on top. */
function callFor(read: Interpretation, place: Place, forKind: number, forPlace: number, reason: string): void {
  const { categories, places } = read;
  read.certainty = OUTRIGHT.certainty;
  const hasKind = place.category !== UNCATEGORISED;
  if (hasKind) categories.set(place.category, Math.max(forKind, categories.get(place.category) ?? 1));
  places.set(place, { weight: hasKind ? forPlace : forKind * forPlace, reason });
}

/** Reads a note with no chat model: by what it meant before, by the places that it names, and by its words or meaning. */
export async function interpret(note: string, turn: Turn<unknown, WithMemory>): Promise<Interpretation> {
  const { scene, options, chat } = turn;
  const [words, vocabulary, key] = [wordsOf(note), vocabularyOf(scene), await noteKey(note, chat)];
  const meaning = chat && key.isModel ? await meaningOf(key.vector, vocabulary.categories, chat) : undefined;
  const categories = meaning?.weights.size ? meaning.weights : categoriesByWords(words, vocabulary);
  const [kind, weight = 0] = best(categories, 1, ([, one]) => one)[0] ?? [];
  const recalled = options.memory.lessons > 0 ? scene.recall({ level: "note", count: NOTE_LESSONS_READ, ...key }) : [];
  const remembered = meaningFromLessons(recalled, scene.view, meaning);
  const how = categories === meaning?.weights ? "meaning" : "words";
  const summary = kind && `By its ${how}, the note ${weight >= CALLS_FOR ? "calls for" : "hints at"} ${kind}.`;
  const isOutright = how === "words" ? weight >= CALLS_FOR : meaning!.isLiteral;
  const read: Interpretation = {
    categories,
    places: new Map(),
    summary,
    remembered,
    certainty: isOutright ? OUTRIGHT.certainty : 0,
  };

  for (const [place, total] of [...placesByWords(note, vocabulary)].reverse()) {
    callFor(read, place, CALLS_FOR / 10, total, "the note names it");
    read.summary = `The note names ${labelOf(place)}.`;
  }
  const { place, timesThere, lessons } = remembered;
  if (!place) return read;
  const strongest = Math.max(1, ...categories.values());
  // Words that a model already takes for a kind of place more likely meant the kind than the place.
  const once = meaning && meaning.relevance >= 0.5 ? SAME_PLACE.likely : SAME_PLACE.once;
  const forPlace = [1, once][timesThere] ?? SAME_PLACE.again;
  read.places.clear();
  callFor(read, place, Math.max(OUTRIGHT.weight, 20 * strongest), forPlace, "a note like this one led here before");
  read.summary = `The note is like "${lessons[0]!.note!.text}", which led to ${labelOf(place)}.`;
  return read;
}

/** An intention, moved by a note. What the history alone says stays beside it. */
export function withNote(intent: Intention, read: Interpretation, now: QueryTime): Intention {
  const strongest = best(read.categories, CATEGORIES_KEPT, ([, weight]) => Math.abs(Math.log(weight)));
  const weights = strongest.sort(([, one], [, other]) => other - one);
  const note: NoteReading = {
    summary: read.summary ?? "The note was not understood.",
    categories: weights.map(([category, weight]) => ({ category, weight })),
    places: Array.from(read.places, ([{ id }, rest]) => ({ id, ...rest })),
    certainty: read.certainty,
    withinKm: read.withinKm ?? null,
    lessons: read.remembered.place ? read.remembered.lessons.slice(0, 1) : [],
  };
  const named = [...read.places].flatMap(([{ category }, { weight }]) => (weight > 1 ? category : []));
  const asked = [...calledCategories(note), ...named];
  const weighed = reweighted(
    intent.categories,
    new Map([...named.map((name) => [name, 1] as const), ...weights]),
    Infinity,
  );
  const byHabit = categoryChances(intent.categories);
  const chances = heeded(
    weighed.map(({ probability }) => probability),
    weighed.map(({ category }) => byHabit(category)),
    (at) => asked.includes(weighed[at]!.category),
    note.certainty,
  );
  const all = weighed.map(({ category }, at) => ({ category, probability: chances[at]! }));
  const categories = best(all, CATEGORIES_LISTED, ({ probability }) => probability);
  const expected = { categories, newPlaceProbability: read.newPlaceProbability ?? intent.newPlaceProbability };
  const rationale = [note.summary, ...intent.rationale];
  return { ...intent, ...expected, summary: `${summarise(now, expected)} ${note.summary}`, rationale, note };
}
