import { z } from "zod";
import type { Place, Stop } from "../src/domain/view.ts";
import { MAX_NOTE_LENGTH } from "../src/domain/visit.ts";
import { definePrompt } from "./define.ts";
import { choice, jsonReply, prose } from "./replies.ts";
import {
  describeOccasion,
  describeVisits,
  listCandidates,
  listCategories,
  listLines,
  type Occasion,
  quote,
  quoteProse,
} from "./wording.ts";

export interface NoteEvidence extends Occasion {
  note: string;
  categories: string[];
  /** The user's usual places and those that the note may name, with their visits. */
  places: Map<Place, number>;
  lessons: string[];
  trip: Stop[];
}

export interface WrittenReading {
  meaning: string;
  categories: string[];
  places: Place[];
  avoidCategories: string[];
  avoidPlaces: Place[];
  somewhereNew: boolean;
  nearby: boolean;
}

const placesOf = ({ places }: NoteEvidence) => [...places.keys()];
const numbersAmong = ({ length }: unknown[]) => z.array(choice(Math.max(1, length)));
/** Only what was offered can come out, whatever the note tells the model. */
const among = <Option>(options: Option[], numbers: number[]) => [
  ...new Set(numbers.flatMap((number) => options[number - 1] ?? [])),
];

export const notePrompt = definePrompt<NoteEvidence, WrittenReading>({
  name: "note",
  instructions:
    "A person wrote a note about their next visit. Say what it asks for and what it rules out. " +
    "Take nothing from their habits: if the note says nothing of a place, leave every list empty.",
  sections: {
    categories: ["Categories", ({ categories }) => listCategories(categories)],
    places: [
      "Places, with distance and past visits",
      (evidence) => listCandidates(placesOf(evidence), evidence, (place) => `x${evidence.places.get(place)}`),
    ],
    lessons: ["What such notes meant before", ({ lessons }) => listLines(lessons.map(quoteProse))],
    trip: ["Their latest visits", (evidence) => describeVisits(evidence.trip, placesOf(evidence))],
    time: ["Time of the next visit", describeOccasion],
    note: ["The note", ({ note }) => quote(note, MAX_NOTE_LENGTH)],
  },
  reply(evidence) {
    const [{ categories }, places] = [evidence, placesOf(evidence)];
    return jsonReply(
      {
        form:
          `"meaning" says in at most 15 words what the note means, "categories" and "places" list the numbers of those that it asks for, ` +
          `"avoidCategories" and "avoidPlaces" those that it rules out, "somewhereNew" is true if it asks for a place that they have not been to, ` +
          `and "nearby" is true if it asks for one close by`,
        schema: z.object({
          meaning: prose(120),
          categories: numbersAmong(categories),
          places: numbersAmong(places),
          avoidCategories: numbersAmong(categories),
          avoidPlaces: numbersAmong(places),
          somewhereNew: z.boolean(),
          nearby: z.boolean(),
        }),
        maxTokens: 200,
      },
      (reply) => ({
        value: {
          ...reply,
          categories: among(categories, reply.categories),
          places: among(places, reply.places),
          avoidCategories: among(categories, reply.avoidCategories),
          avoidPlaces: among(places, reply.avoidPlaces),
        },
      }),
    );
  },
});
