import type { Lesson } from "../src/domain/lesson.ts";
import { formatClock } from "../src/domain/time.ts";
import type { Place, Stop } from "../src/domain/view.ts";
import type { PlaceDetails } from "../src/domain/visit.ts";
import { definePrompt } from "./define.ts";
import { rankedReply, writtenReply } from "./replies.ts";
import {
  describeCategoryVisits,
  describeCounts,
  describeOccasion,
  describePlace,
  describeVisits,
  listCandidates,
  listCategories,
  listLines,
  nameOf,
  type Occasion,
  quote,
  quoteProse,
  shortClock,
} from "./wording.ts";

const listQuoted = (texts: readonly string[]) => texts.map((text) => quote(text)).join(", ");

/** One past trip of anyone's, by its categories alone. */
function describeTrip(before: Stop[], next: Stop): string {
  return `${listQuoted(before.map(({ place }) => place.category))}, then ${describeCategoryVisits([next])}`;
}

/** The text that is embedded to find lessons and similar trips. The activity level is shared, so it names no place. */
export function describeSituation(trip: Stop[], target: Occasion["target"], level: Lesson["level"]): string {
  const visits = trip.map(({ place }) => (level === "location" ? describePlace(place) : quote(place.category)));
  const when = target ? `on ${formatClock(target).replace(/:\d\d$/, ":00")}` : "at an unknown time";
  return `A visit ${when}, after ${visits.join(", ") || "none"}`;
}

/** Φ_A of ZHMF eq. 3. */
export interface ActivityEvidence extends Occasion {
  longTerm: [category: string, count: number][];
  recent: Stop[];
  transitions: [category: string, count: number][];
  similarTrips: { before: Stop[]; next: Stop }[];
  lessons: string[];
  /** The intention agent's words, in a topology that has one. */
  intention: string | undefined;
  categories: string[];
  count: number;
}

/** ZHMF eq. 1. */
export const activityPrompt = definePrompt<ActivityEvidence, string[]>({
  name: "activity",
  instructions:
    "Predict the kind of place that this person visits next. " +
    "Set their long-term habits against what they did lately, and heed the lessons.",
  sections: {
    longTerm: ["Long-term pattern", ({ longTerm }) => describeCounts(longTerm, quote)],
    categories: ["Categories", ({ categories }) => listCategories(categories)],
    recent: ["Recent pattern", ({ recent }) => describeCategoryVisits(recent)],
    transitions: ["After their last category came", ({ transitions }) => describeCounts(transitions, quote)],
    similarTrips: [
      "Similar past trips",
      ({ similarTrips }) => listLines(similarTrips.map(({ before, next }) => describeTrip(before, next))),
    ],
    lessons: ["Lessons from earlier misses", ({ lessons }) => listLines(lessons.map(quoteProse))],
    intention: ["Intention", ({ intention }) => intention && quoteProse(intention)],
    time: ["Time of the next visit", describeOccasion],
  },
  reply: ({ categories, count }) => rankedReply("categories", categories, count),
});

/** Φ_L of ZHMF eq. 3. */
export interface LocationEvidence extends Occasion {
  recent: Stop[];
  atThisTime: [place: Place, count: number][];
  inThisArea: [place: Place, count: number][];
  movement: { lastKm: number[]; medianKm: number | undefined };
  /** Empty without the hierarchy. */
  planned: string[];
  candidates: Place[];
  lessons: string[];
  count: number;
}

/** A candidate is listed once in full, and is a bare number everywhere else. */
const mention = (candidates: Place[]) => (place: Place) =>
  candidates.includes(place) ? `#${candidates.indexOf(place) + 1}` : describePlace(place);

/** ZHMF eq. 2. */
export const locationPrompt = definePrompt<LocationEvidence, Place[]>({
  name: "location",
  instructions:
    "Predict the place that this person visits next. " +
    "Weigh where they go at this hour and in this area, how far they usually move, and the lessons.",
  sections: {
    candidates: ["Candidates, nearest first", (evidence) => listCandidates(evidence.candidates, evidence, () => "")],
    recent: [
      "Recent visits",
      ({ recent, candidates }) =>
        recent.map((stop) => `${shortClock(stop)} ${mention(candidates)(stop.place)}`).join("; "),
    ],
    atThisTime: ["Usual at this hour", ({ atThisTime, candidates }) => describeCounts(atThisTime, mention(candidates))],
    inThisArea: ["Usual in this area", ({ inThisArea, candidates }) => describeCounts(inThisArea, mention(candidates))],
    movement: [
      "Last moves in km",
      ({ movement: { lastKm, medianKm } }) =>
        medianKm === undefined
          ? undefined
          : `${lastKm.map((km) => km.toFixed(1)).join(", ")} (median ${medianKm.toFixed(1)})`,
    ],
    planned: ["Likeliest categories", ({ planned }) => listQuoted(planned)],
    lessons: ["Lessons from earlier misses", ({ lessons }) => listLines(lessons.map(quoteProse))],
    time: ["Time of the next visit", describeOccasion],
  },
  reply: ({ candidates, count }) => rankedReply("places", candidates, count),
});

/** A prediction that missed, with the visits before it. */
export interface MissEvidence<Choice> extends Occasion {
  trip: Stop[];
  predicted: Choice;
  actual: Choice;
}

/** ZHMF eq. 5. Its lesson is shared between users, so it is shown categories and clock times, and no place or date. */
export const activityLessonPrompt = definePrompt<MissEvidence<string>, string>({
  name: "activity-lesson",
  instructions:
    "A prediction of the kind of place that someone would visit was wrong. " +
    "Say what it overlooked, as a rule that would help with other people in the same situation.",
  sections: {
    trip: ["Visits before", ({ trip }) => describeCategoryVisits(trip)],
    time: ["Time of the visit", ({ target }) => (target ? shortClock(target) : undefined)],
    predicted: ["Predicted", ({ predicted }) => quote(predicted)],
    actual: ["Actual", ({ actual }) => quote(actual)],
  },
  reply: () => writtenReply("lesson", 25),
});

/** ZHMF eq. 6. */
export const locationLessonPrompt = definePrompt<
  MissEvidence<Pick<PlaceDetails, "name" | "category">> & { planned: string | undefined },
  string
>({
  name: "location-lesson",
  instructions:
    "A prediction of the place that someone would visit was wrong. " +
    "Say what it overlooked, as a rule for this person the next time that they are in this situation.",
  sections: {
    trip: ["Visits before", ({ trip }) => describeVisits(trip)],
    time: ["Time of the visit", describeOccasion],
    planned: ["Planned category", ({ planned }) => planned && quote(planned)],
    predicted: ["Predicted", ({ predicted }) => nameOf(predicted)],
    actual: ["Actual", ({ actual }) => nameOf(actual)],
  },
  reply: () => writtenReply("lesson", 25),
});
