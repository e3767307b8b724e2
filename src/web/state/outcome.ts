import type { VisitBody } from "../../server/schemas.ts";
import { get, visitsOf } from "../api.ts";

/** How many visits at one instant can be told apart. */
const TIES = 20;

interface StoredLesson {
  id: string;
  level: string;
  text: string;
}

/** What the workspace holds about what happened. It says nothing of any ranking, so it cannot disagree with one. */
export interface Outcome {
  /** The visit at the time asked about, or else the next one. */
  visit?: VisitBody;
  isAtThatTime: boolean;
  /** The stored lessons that came of a visit at the time asked about. */
  lessons: StoredLesson[];
}

/** The first visit from a time on. Of several at one instant it is the one to `place`, if there is one. */
export async function visitFrom(user: string, from: string, place: string, signal?: AbortSignal) {
  const visits = await visitsOf(user, { from, limit: TIES }, signal);
  const visit = visits.find((other) => other.at === visits[0]!.at && other.place.id === place) ?? visits[0];
  const [later] = visit ? await visitsOf(user, { after: from, limit: 1 }, signal) : [];
  return { visit, isAtThatTime: visit !== undefined && visit.at !== later?.at };
}

export async function loadOutcome(user: string, at: string, place: string, signal: AbortSignal): Promise<Outcome> {
  const found = await visitFrom(user, at, place, signal);
  if (!found.isAtThatTime) return { ...found, lessons: [] };
  const { lessons } = await get<{ lessons: StoredLesson[] }>("v1/lessons", { user, at: found.visit!.at }, signal);
  return { ...found, lessons: lessons.toReversed() };
}
