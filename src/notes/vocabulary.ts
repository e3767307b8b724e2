import { getOrCreate, Tally } from "../collections/tally.ts";
import type { Scene } from "../domain/scene.ts";
import { type Place, type Stop, UNCATEGORISED, type View } from "../domain/view.ts";
import { evidenceOf } from "../ranker/evidence/query-evidence.ts";
import { snapshotOf } from "../ranker/evidence/snapshot.ts";
import { wordsOf } from "./words.ts";

/** These bound the work, whatever the size of the workspace. The user's own places and the latest are always known. */
const MAX_PLACES = 50_000;
const MAX_CATEGORIES = 300;
const LATEST_VISITS = 256;
const REFRESH = 2 ** 14;

interface PlaceIndex {
  size: number;
  byWord: Map<string, Place[]>;
  byCategory: Map<string, Place[]>;
  commonest: string[];
}

const names = new WeakMap<Place, string[]>();
export const nameWordsOf = (place: Place): string[] => getOrCreate(names, place, () => wordsOf(place.name ?? ""));

function indexOf(places: Place[]): PlaceIndex {
  const [byWord, byCategory] = [new Map<string, Place[]>(), new Map<string, Place[]>()];
  for (const place of places) {
    getOrCreate(byCategory, place.category, () => []).push(place);
    for (const word of nameWordsOf(place)) getOrCreate(byWord, word, () => []).push(place);
  }
  const commonest = Tally.of(places, ({ category }) => category).top(MAX_CATEGORIES);
  return { size: places.length, byWord, byCategory, commonest: commonest.map(([category]) => category) };
}

const indexUpTo = (_: Stop, earlier: View) => indexOf(earlier.places().slice(-MAX_PLACES));

/** The categories and places that a note can mean. */
export interface Vocabulary {
  categories: string[];
  placeCount: number;
  isOwn(place: Place): boolean;
  placesNamed(word: string): Place[];
  placesIn(category: string): Place[];
}

export function vocabularyOf(scene: Scene): Vocabulary {
  const { view } = scene;
  const snapshot = snapshotOf(view.visits(), REFRESH);
  const index = snapshot ? view.derive(snapshot, indexUpTo) : indexOf([]);
  const { habits } = evidenceOf(scene);
  const latest = view.visits().last(LATEST_VISITS);
  const near = [...new Set([...habits.places.keys(), ...latest.map(({ place }) => place)])];
  const among = (indexed: Place[] = [], fits: (place: Place) => boolean) => [
    ...new Set([...near.filter(fits), ...indexed]),
  ];
  const categories = new Set([...index.commonest, ...near.map(({ category }) => category)]);
  categories.delete(UNCATEGORISED);
  return {
    categories: [...categories].sort(),
    placeCount: Math.max(index.size, near.length),
    isOwn: (place) => habits.places.has(place),
    placesNamed: (word) => among(index.byWord.get(word), (place) => nameWordsOf(place).includes(word)),
    placesIn: (category) => among(index.byCategory.get(category), (place) => place.category === category),
  };
}
