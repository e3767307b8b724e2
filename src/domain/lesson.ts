import type { RecalledLesson } from "./decisions.ts";

/** The levels at which a lesson is filed under a situation, and nudges a later prediction by a fitted weight. */
export type SituationLevel = Exclude<Lesson["level"], "note">;

/** What the reflector concluded from one miss (ZHMF eq. 5 and 6). */
export interface Lesson {
  /** Derived from the level and the visit, so learning twice from one visit changes nothing. */
  id: string;
  /** Activity lessons are about categories and shared; the others are about places and private. */
  level: RecalledLesson["level"];
  /** Whose visit it was. It scopes private lessons and lets `forget` find every kind; agents never see it. */
  user: string;
  /** The visit's time. */
  atMs: number;
  /** Only later queries recall the lesson. It is `atMs`, or the end of the data for a lesson that `fit` chose. */
  knownAtMs: number;
  /** Names the vector's space. Vectors from different embedders are never compared. */
  embedder: string;
  /** The situation in which the miss happened, or the note, of length 1. */
  vector: number[];
  /** A category for an activity lesson, a place id for the others. */
  predicted: string;
  actual: string;
  /** 1 less the probability that had been given to `actual`. */
  surprise: number;
  text: string;
  note?: RecalledLesson["note"];
}

export interface LessonQuery extends Pick<Lesson, "level" | "embedder" | "vector"> {
  count: number;
}

/** The lessons that one query may see: shared activity lessons and its own user's others. */
export type Recall = (query: LessonQuery) => RecalledLesson[];
