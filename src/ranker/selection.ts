import { best } from "../collections/sorted.ts";
import type { Categories, Intention, Profile, Ranking, RecalledLesson } from "../domain/decisions.ts";
import type { Query } from "../domain/query.ts";
import type { Place } from "../domain/view.ts";
import { fitsNote, heeded, noteAdjustment, noteReason, unheededReason } from "../notes/reading.ts";
import type { QueryEvidence } from "./evidence/query-evidence.ts";
import { PLACE_FEATURES, type PlaceCandidate } from "./features/places.ts";
import { reasonsFrom } from "./features/reasons.ts";
import { adjustmentsOf } from "./lessons.ts";
import type { LocalModel } from "./local-model.ts";
import { scoreChoice, softmax } from "./neural/choice-network.ts";
import { usualExpectation } from "./plan.ts";
import { logChances, poseRanking } from "./ranker.ts";
import { weighStays } from "./stays/stay-model.ts";

/** A category at least this likely should have a place in the pool. */
const MUST_MEET = 0.1;

export interface Selection extends Pick<Query, "top" | "onlyNew"> {
  pool: Place[];
  profile: Profile | null;
  intent: Intention | null;
  /** The plan's, or else the intention's. */
  categories: Categories;
  lessons: RecalledLesson[];
  /** Evidence from outside the network, added to a place's score. */
  adjustmentOf?: ((place: Place) => number) | undefined;
}

/**
 * The ranker has read the history itself, so what other agents made of the history tells it little. Whatever a lesson,
 * a chat model or a person has changed since is news to it, and counts in full.
 */
function departuresOf(candidates: PlaceCandidate[], evidence: QueryEvidence, { intent, categories }: Selection) {
  if (categories.length === 0) return [];
  const fromHistory = intent?.fromHistory ?? usualExpectation(evidence);
  const { newPlaceProbability } = intent ?? fromHistory;
  const expected = logChances(candidates, fromHistory);
  return logChances(candidates, { categories, newPlaceProbability }).map((planned, at) => planned - expected[at]!);
}

/** Ranks a pool of places with the local network, corrected by location lessons. */
export function selectPlaces(model: LocalModel, evidence: QueryEvidence, selection: Selection): Ranking {
  const { pool, profile, intent, onlyNew, lessons, adjustmentOf } = selection;
  const { candidates, choice } = poseRanking(evidence, pool, { profile, expected: intent?.fromHistory, onlyNew });
  const departures = departuresOf(candidates, evidence, selection);
  const ranked = scoreChoice(model.ranker, choice).map((score) => score / model.temperature);
  const stayReasonFor = weighStays(model.stays, evidence, pool, ranked, onlyNew);
  const scores = ranked.map((score, option) => score + (departures[option] ?? 0));
  const taught = adjustmentsOf(lessons);
  const note = intent?.note;
  const noted = note && noteAdjustment(note, evidence.now.last?.place);
  pool.forEach((place, at) => {
    scores[at + 1]! +=
      model.lessonWeight.location * taught.count(place.id) + (adjustmentOf?.(place) ?? 0) + (noted?.(place) ?? 0);
  });
  const fits = (option: number) => option > 0 && option <= pool.length && fitsNote(note!, pool[option - 1]!);
  const probabilities = note
    ? heeded([...softmax(scores)], [...softmax(ranked)], fits, note.certainty)
    : softmax(scores);

  const reasonsFor = reasonsFrom(PLACE_FEATURES, evidence);
  const places = best(pool.keys(), selection.top, (at) => probabilities[at + 1]!).map((at, rank) => {
    const { id } = pool[at]!;
    const reasons = reasonsFor(candidates[at]!).concat(stayReasonFor(pool[at]!) ?? []);
    if (taught.count(id) > 0) reasons.push("a lesson from a miss in a similar situation");
    const said = note && (noteReason(note, pool[at]!) ?? (rank === 0 && unheededReason(note)));
    if (said) reasons.unshift(said);
    return { id, probability: probabilities[at + 1]!, reasons };
  });
  const unmet = selection.categories
    .filter(({ probability }) => probability >= MUST_MEET)
    .map(({ category }) => category)
    .filter((category) => !pool.some((place) => place.category === category));
  return { places, poolSize: pool.length, outsidePool: probabilities[0]!, unmet, lessons };
}
