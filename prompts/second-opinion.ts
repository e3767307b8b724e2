import { z } from "zod";
import type { Place, Stop } from "../src/domain/view.ts";
import { counted, formatPercent } from "../src/domain/wording.ts";
import { definePrompt } from "./define.ts";
import { choice, chosen, jsonReply, listOf } from "./replies.ts";
import {
  datedClock,
  describeOccasion,
  describePlace,
  listCandidates,
  listLines,
  type Occasion,
  quote,
  quoteProse,
} from "./wording.ts";

/** What the history holds on one candidate. */
export interface CandidateRecord {
  /** The user's visits to it, oldest first. */
  visits: Stop[];
  /** How many of those came straight after the place where the user is now. */
  followed: number;
  /** Visits by anyone, and how many of other people's latest moves from the present place led to it. */
  popularity: number;
  othersFollowed: number;
}

/** Which part of each record the model is shown. */
export const SHOWN = ["dated", "surroundings", "names"] as const;

export interface Opinion {
  place: Place;
  probability: number;
}

export interface SecondOpinionEvidence extends Occasion {
  /** In an order that says nothing. */
  candidates: Map<Place, CandidateRecord>;
  shown: (typeof SHOWN)[number];
  recent: Stop[];
  note: string | undefined;
  /** What other selectors have answered. */
  answers: { voter: string; opinions: Opinion[] }[];
}

const PICKS = 3;
const DATES = 4;

const RECORDS: Record<SecondOpinionEvidence["shown"], (record: CandidateRecord) => string> = {
  dated: ({ visits, followed }) =>
    visits.length === 0
      ? "never visited"
      : `${counted(visits.length, "visit")}, ${followed} straight after the last place, latest ${visits.slice(-DATES).map(datedClock).join(", ")}`,
  surroundings: ({ popularity, othersFollowed }) =>
    `${counted(popularity, "visit")} by anyone, ${othersFollowed} of other people's moves from the last place`,
  names: () => "",
};

const placesOf = ({ candidates }: SecondOpinionEvidence) => [...candidates.keys()];

/** Models write percentages, and sums above 1. */
function asProbabilities(given: number[]): number[] {
  const sum = given.reduce((total, one) => total + one, 0);
  const scale = Math.max(sum, given.some((one) => one > 1) ? 100 : 1);
  return given.map((one) => one / scale);
}

/** The question of the hybrid engine and of the analyst. It holds no local probability, so the answer is the model's own. */
export const secondOpinionPrompt = definePrompt<SecondOpinionEvidence, Opinion[]>({
  name: "second-opinion",
  instructions:
    "Estimate where this person goes next. Read the dates for routines that still hold, " +
    "and add what you know of such places, hours and days. Give probabilities that you would bet on.",
  sections: {
    candidates: [
      "Candidates in no order, with their distance from the last place",
      (evidence) =>
        listCandidates(placesOf(evidence), evidence, (place) =>
          RECORDS[evidence.shown](evidence.candidates.get(place)!),
        ),
    ],
    trip: [
      "Their latest visits",
      (evidence) =>
        listLines(
          evidence.recent.map((stop) => `${datedClock(stop)} ${describePlace(stop.place, placesOf(evidence))}`),
        ),
    ],
    answers: [
      "Answers so far, which may be wrong",
      (evidence) =>
        listLines(
          evidence.answers.map(({ voter, opinions }) => {
            const said = opinions
              .slice(0, PICKS)
              .map(
                ({ place, probability }) => `${describePlace(place, placesOf(evidence))} ${formatPercent(probability)}`,
              );
            return `${quote(voter)}: ${said.join(", ")}`;
          }),
        ),
    ],
    time: ["Time of the next visit", describeOccasion],
    note: ["Their note on it", ({ note }) => note && quoteProse(note)],
  },
  reply(evidence) {
    const places = placesOf(evidence);
    const wanted = Math.min(PICKS, places.length);
    const pick = z.object({ number: choice(places.length), probability: z.number() });
    return jsonReply(
      {
        form: `"places" lists ${wanted} different candidates, likeliest first, each an object with its "number" and its "probability" between 0 and 1`,
        schema: z.object({ places: listOf(pick, wanted) }),
        maxTokens: 32 + 40 * wanted,
      },
      (reply) => {
        const numbers = reply.places.map(({ number }) => number);
        const reading = chosen(numbers, places, wanted);
        if ("fault" in reading) return reading;
        const given = reading.value.map(
          (place) => reply.places[numbers.indexOf(places.indexOf(place) + 1)]!.probability,
        );
        if (given.some((one) => one < 0) || !given.some((one) => one > 0))
          return { fault: "it needs probabilities above 0" };
        const probabilities = asProbabilities(given);
        return { ...reading, value: reading.value.map((place, at) => ({ place, probability: probabilities[at]! })) };
      },
    );
  },
});
