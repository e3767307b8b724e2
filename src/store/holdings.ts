import type { Lesson } from "../domain/lesson.ts";

/** Whose data a stored thing holds, besides its owner's. `forget` deletes by this record. */
export interface Holdings {
  users: string[];
  /** Ids. */
  places: string[];
  categories: string[];
}

/** The fields of a run's state, prediction and transcript that hold a place's id, a category, or a list of either. */
const PLACE_FIELDS = new Set(["id", "place", "places", "pool", "picks", "candidates", "predicted", "actual"]);
const CATEGORY_FIELDS = new Set(["category", "categories", "unmet", "focus", "predicted", "actual"]);

/** The users, places and categories that some JSON names in its fields. Prose and the fields' own names never count. */
export function holdingsIn(json: unknown, users: string[] = []): Holdings {
  const [named, places, categories] = [new Set(users), new Set<string>(), new Set<string>()];
  function collect(value: unknown, field: string): void {
    if (typeof value === "string") {
      if (field === "user") named.add(value);
      if (PLACE_FIELDS.has(field)) places.add(value);
      if (CATEGORY_FIELDS.has(field)) categories.add(value);
    } else if (Array.isArray(value)) for (const item of value) collect(item, field);
    else if (typeof value === "object") for (const key in value) collect(Reflect.get(value, key), key);
  }
  collect(json, "");
  return { users: [...named], places: [...places], categories: [...categories] };
}

/** An activity lesson is about categories, and any other about places. */
export function holdingsOfLesson({ level, predicted, actual, vector: _, id: __, ...rest }: Lesson): Holdings {
  return holdingsIn({ ...rest, [level === "activity" ? "categories" : "places"]: [predicted, actual] });
}

export function joinHoldings(one: Holdings, other: Holdings): Holdings {
  const both = (kind: keyof Holdings) => [...new Set([...one[kind], ...other[kind]])];
  return { users: both("users"), places: both("places"), categories: both("categories") };
}
