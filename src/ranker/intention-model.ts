import { best } from "../collections/sorted.ts";
import type { Expectation, Intention, Profile } from "../domain/decisions.ts";
import { formatClock } from "../domain/time.ts";
import { type Place, UNCATEGORISED } from "../domain/view.ts";
import { formatPercent } from "../domain/wording.ts";
import { promiseOf, type QueryEvidence } from "./evidence/query-evidence.ts";
import type { QueryTime } from "./evidence/query-time.ts";
import { CATEGORY_FEATURES, type CategoryCandidate, describeCategories } from "./features/categories.ts";
import { CONTEXT_WIDTH, contextRow } from "./features/context.ts";
import { reasonsFrom } from "./features/reasons.ts";
import { rowsOf, rowWidth } from "./features/rows.ts";
import { type Choice, RULED_OUT } from "./neural/choice.ts";
import { type NetworkShape, scoreChoice, softmax } from "./neural/choice-network.ts";
import type { Params } from "./neural/tensors.ts";
import { describeLastStay } from "./stays/reasons.ts";

const ROWS = 32;
const OWN_CATEGORIES = 22;
const LISTED = 20;

/** Each category is two options: going back to a place of that kind, and trying a new one. */
const [RETURN, EXPLORE] = [0, 1];

export const INTENTION_SHAPE: NetworkShape = {
  features: rowWidth(CATEGORY_FEATURES),
  context: CONTEXT_WIDTH,
  hidden: [48, 32],
  outputs: 2,
};

export interface IntentionQuestion {
  candidates: CategoryCandidate[];
  choice: Choice;
}

export function poseIntention(evidence: QueryEvidence, profile: Profile | null): IntentionQuestion {
  const { habits, rhythm, onward, coVisitors } = evidence;
  const categories = new Set([
    ...best(habits.categories, OWN_CATEGORIES, ([, habit]) => promiseOf(habit, habits)).map(([category]) => category),
    ...[...coVisitors.now.top(1), ...onward.afterSameGap.top(3)].map(([place]) => place.category),
    ...(profile?.categories ?? []),
    ...rhythm.usual(16),
  ]);
  const candidates = describeCategories([...categories].slice(0, ROWS - 1), evidence, profile);
  const priors = new Float32Array(2 * ROWS).fill(RULED_OUT, 2 * (candidates.length + 1));
  if (habits.categories.size <= OWN_CATEGORIES) priors[RETURN] = RULED_OUT;
  candidates.forEach(({ habit }, at) => {
    if (!habit) priors[2 * (at + 1) + RETURN] = RULED_OUT;
  });
  const rows = rowsOf(candidates, CATEGORY_FEATURES, evidence, ROWS);
  const context = contextRow(evidence, { planned: false, wide: false, onlyNew: false });
  return { candidates, choice: { rowCount: ROWS, rows, context, priors } };
}

export function intentionOptionOf({ candidates }: IntentionQuestion, actual: Place, { habits }: QueryEvidence): number {
  const row = candidates.findIndex(({ category }) => category === actual.category) + 1;
  return 2 * row + (habits.places.has(actual) ? RETURN : EXPLORE);
}

export function weighIntention(params: Params, { candidates, choice }: IntentionQuestion): Expectation {
  const options = softmax(scoreChoice(params, choice));
  const weighed = candidates.map(({ category }, at) => ({
    category,
    probability: Math.min(1, options[2 * (at + 1) + RETURN]! + options[2 * (at + 1) + EXPLORE]!),
  }));
  const exploring = options.reduce((sum, probability, at) => sum + (at % 2 === EXPLORE ? probability : 0), 0);
  return {
    categories: best(weighed, LISTED, ({ probability }) => probability),
    newPlaceProbability: Math.min(1, exploring),
  };
}

/** Why the user is going out (IntentPOI eq. 9): likely categories, and the chance of a new place. */
export function inferIntention(params: Params, evidence: QueryEvidence, profile: Profile | null): Intention {
  const question = poseIntention(evidence, profile);
  const fromHistory = weighIntention(params, question);
  const { categories } = fromHistory;
  const reasonsFor = reasonsFrom(CATEGORY_FEATURES, evidence);
  const rationale = categories.slice(0, 2).flatMap(({ category }) => {
    const candidate = question.candidates.find((other) => other.category === category)!;
    return category === UNCATEGORISED ? [] : reasonsFor(candidate).map((reason) => `${category}: ${reason}`);
  });
  const { timed, hour } = evidence.now;
  if (timed && profile?.hours[0] === Math.floor(hour)) rationale.push("This is their busiest hour.");
  rationale.push(...describeLastStay(evidence.now));
  return { summary: summarise(evidence.now, fromHistory), ...fromHistory, rationale, fromHistory };
}

export function summarise(now: QueryTime, { categories, newPlaceProbability }: Expectation): string {
  const first = categories.find(({ category }) => category !== UNCATEGORISED);
  const when = now.timed ? `${now.estimated ? "Next, at about " : ""}${formatClock(now)}` : "Next";
  const what = first
    ? `${first === categories[0] ? "most likely" : "of the known categories,"} ${first.category} (${formatPercent(first.probability)})`
    : "no categories to go by";
  return `${when}: ${what}; ${formatPercent(newPlaceProbability)} chance of a new place.`;
}
