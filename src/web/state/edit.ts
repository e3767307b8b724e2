import type { Categories, Intention } from "../../domain/decisions.ts";
import { folded } from "../words.ts";

/** The sliders that a person moved. The rest stay as the agent left them. */
export interface Edit {
  weights: Record<string, number>;
  newPlace?: number;
}

export const ALL_ZERO = "Every category is at zero, which leaves nowhere to go. Raise at least one.";

const isShare = (value: unknown) => typeof value === "number" && value >= 0 && value <= 1;

export function parseEdit(text: string): Edit {
  try {
    const { weights, newPlace } = text === "" ? ({ weights: {} } as Edit) : JSON.parse(text);
    if ([...Object.values(weights), newPlace ?? 0].every(isShare)) return { weights, newPlace };
  } catch {}
  throw new Error("The edit in this address cannot be read. It may have been cut short. Restore the original.");
}

export function formatEdit(edit: Edit): string {
  return Object.keys(edit.weights).length === 0 && edit.newPlace === undefined ? "" : JSON.stringify(edit);
}

/** The workspace's own spelling of a category. One that no place has would change nothing, so it is refused. */
export function knownCategory(typed: string, known: string[]): string {
  const wanted = folded(typed);
  const found = known.find((category) => category === typed) ?? known.find((category) => folded(category) === wanted);
  if (found) return found;
  const similar = known.find((category) => folded(category).includes(wanted) || wanted.includes(folded(category)));
  const remedy = similar ? `Did you mean "${similar}"?` : "Choose one from the list.";
  throw new Error(`No place has the category "${typed.trim()}". ${remedy}`);
}

/** Each category's weight after an edit, the agent's own categories first. */
export function weightsOf({ categories }: Intention, { weights }: Edit): Map<string, number> {
  return new Map([...categories.map((one) => [one.category, one.probability] as const), ...Object.entries(weights)]);
}

/** The weights, scaled to make a whole. None if they are all zero. */
export function sharesOf(weights: Map<string, number>): Categories {
  const total = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
  return total === 0 ? [] : [...weights].map(([category, weight]) => ({ category, probability: weight / total }));
}

/** What the server is asked to put in place of the intention. */
export function applyEdit(intention: Intention, edit: Edit, known: string[]) {
  const spellings = [...intention.categories.map(({ category }) => category), ...known];
  const moved = Object.entries(edit.weights).map(([typed, weight]) => [knownCategory(typed, spellings), weight]);
  const categories = sharesOf(weightsOf(intention, { weights: Object.fromEntries(moved) }));
  if (moved.length > 0 && categories.length === 0) throw new Error(ALL_ZERO);
  // Categories overrule a note, so they are sent only if one was moved.
  return { categories: moved.length > 0 ? categories : undefined, newPlaceProbability: edit.newPlace };
}
