import { z } from "zod";
import { formatHour } from "../src/domain/time.ts";
import type { Place, Stop } from "../src/domain/view.ts";
import { definePrompt } from "./define.ts";
import { choice, chosen, jsonReply, listOf, mapReading, prose, writtenReply } from "./replies.ts";
import {
  describeCategoryVisits,
  describeCounts,
  describeOccasion,
  describePlace,
  describeVisits,
  listCandidates,
  listCategories,
  listLines,
  type Occasion,
  quote,
  quoteProse,
} from "./wording.ts";

export interface ProfileEvidence {
  visits: number;
  hours: [hour: number, count: number][];
  places: [place: Place, count: number][];
  categories: [category: string, count: number][];
  trips: Stop[][];
}

/** IntentPOI eq. 2. */
export const profilePrompt = definePrompt<ProfileEvidence, string>({
  name: "profile",
  instructions:
    "Describe one person's habits of movement: when they go out, to what kinds of place, and what repeats. " +
    "Back each claim with a count or a visit from the record.",
  sections: {
    visits: ["Visits in all", ({ visits }) => String(visits)],
    hours: ["Busiest hours", ({ hours }) => describeCounts(hours, formatHour)],
    categories: ["Top categories", ({ categories }) => describeCounts(categories, quote)],
    places: ["Top places", ({ places }) => describeCounts(places, describePlace)],
    trips: ["Latest trips", ({ trips }) => listLines(trips.map(describeCategoryVisits))],
  },
  reply: () => writtenReply("profile", 60),
});

export interface IntentionEvidence extends Occasion {
  /** Left out by ablation A.1. */
  profile: string | undefined;
  /** Where peers have been at about this time of day. Left out by A.2. */
  peerVisits: [place: Place, count: number][];
  trip: Stop[];
  categories: string[];
}

export interface WrittenIntention {
  rationale: string;
  categories: string[];
}

const INTENDED_CATEGORIES = 3;

/** IntentPOI eq. 9. */
export const intentionPrompt = definePrompt<IntentionEvidence, WrittenIntention>({
  name: "intention",
  instructions:
    "Work out why this person makes their next visit, without choosing a place. " +
    "Weigh their habits, what similar people do at this hour, and where they have just been.",
  sections: {
    profile: ["Profile", ({ profile }) => profile && quoteProse(profile)],
    categories: ["Categories", ({ categories }) => listCategories(categories)],
    peers: ["Similar people at this hour", ({ peerVisits }) => describeCounts(peerVisits, describePlace)],
    trip: ["Their latest visits", ({ trip }) => describeVisits(trip)],
    time: ["Time of the next visit", describeOccasion],
  },
  reply({ categories }) {
    const wanted = Math.min(INTENDED_CATEGORIES, categories.length);
    return jsonReply(
      {
        form: `"rationale" gives the purpose and its evidence in at most 35 words, and "categories" lists the numbers of ${wanted} different categories, likeliest first`,
        schema: z.object({ rationale: prose(240), categories: listOf(choice(categories.length), wanted) }),
        maxTokens: 150,
      },
      ({ rationale, categories: numbers }) =>
        mapReading(chosen(numbers, categories, wanted), (picked) => ({ rationale, categories: picked })),
    );
  },
});

export interface RankingEvidence extends Occasion {
  /** Left out by ablation A.3. */
  profile: string | undefined;
  /** Left out by A.4. */
  intention: WrittenIntention | undefined;
  /** What earlier misses taught, in a topology that has a memory. */
  lessons: string[];
  trip: Stop[];
  candidates: Place[];
  visitsTo(place: Place): number;
  /** T. */
  count: number;
}

export interface ExplainedPlace {
  place: Place;
  reason: string;
}

/** IntentPOI eq. 12. */
export const rankingPrompt = definePrompt<RankingEvidence, ExplainedPlace[]>({
  name: "ranking",
  instructions:
    "Rank the candidates for this person's next visit. Prefer those that serve the intention, " +
    "then weigh habit and distance. Give each a reason from the evidence.",
  sections: {
    profile: ["Profile", ({ profile }) => profile && quoteProse(profile)],
    candidates: [
      "Candidates, with distance and past visits",
      (evidence) => listCandidates(evidence.candidates, evidence, (place) => `x${evidence.visitsTo(place)}`),
    ],
    lessons: ["Lessons from earlier misses", ({ lessons }) => listLines(lessons.map(quoteProse))],
    trip: ["Their latest visits", ({ trip, candidates }) => describeVisits(trip, candidates)],
    time: ["Time of the next visit", describeOccasion],
    intention: [
      "Intention",
      ({ intention }) =>
        intention &&
        `${quoteProse(intention.rationale)}, so ${intention.categories.map((name) => quote(name)).join(" or ")}`,
    ],
  },
  reply({ candidates, count }) {
    const wanted = Math.min(count, candidates.length);
    return jsonReply(
      {
        form: `"places" lists ${wanted} different candidates, likeliest first, each an object with its "number" and a "reason" of at most 10 words`,
        schema: z.object({
          places: listOf(z.object({ number: choice(candidates.length), reason: prose(80) }), wanted),
        }),
        maxTokens: 24 + 48 * wanted,
      },
      ({ places }) => {
        const numbers = places.map(({ number }) => number);
        const explain = (place: Place) => ({
          place,
          reason: places[numbers.indexOf(candidates.indexOf(place) + 1)]!.reason,
        });
        return mapReading(chosen(numbers, candidates, wanted), (picked) => picked.map(explain));
      },
    );
  },
});
