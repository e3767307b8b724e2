import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { ImportRecord, Removed, Undone } from "../domain/corrections.ts";
import type { Fitted } from "../domain/fitted.ts";
import type { Lesson } from "../domain/lesson.ts";
import type { PlaceDetails, PlaceEntry, Visit, VisitId } from "../domain/visit.ts";
import type { History } from "../history/history.ts";
import type { Holdings } from "./holdings.ts";

/** How far each part of a workspace has been written. Every number only grows, in commit order. */
export interface Revision {
  /** Grows when visits are removed or changed, and when a place is corrected. */
  epoch: number;
  visits: number;
  places: number;
  lessons: number;
  /** Grows when a lesson is removed or rewritten: readers then read all lessons again. */
  unlearned: number;
  fitted: number;
  /** The id of the latest import. */
  imports: number;
  zones: number;
}

export type Batches = AsyncIterable<Visit[]> | Iterable<Visit[]>;

/** A workspace's visits, and how far they have been read. */
export interface ReadHistory {
  history: History;
  revision: Revision;
}

/** Rows written after one revision number, up to and including another. */
export interface Span {
  after: number;
  upTo: number;
}

export interface StoredPrediction {
  /** Also the id of its checkpoint thread. */
  id: string;
  user: string;
  /** The time asked about, or null for "the next visit". */
  atMs: number | null;
  topology: string;
  createdMs: number;
  /** The program that made it, if that prunes its own runs. */
  madeBy?: string | null;
  /** A run whose state was edited is a what-if, and never the prediction that was made. */
  edited?: boolean;
  /** The prediction as JSON, or null while its run is paused or unfinished. */
  result: unknown;
}

export interface Written {
  imported: number;
  duplicates: number;
}

/** What an import is made from, besides its visits. */
export interface ImportSource {
  files: string[];
  /** The time zone that was named. Times that are typed later for these users are read in it. */
  zone?: string | undefined;
  places?: PlaceEntry[];
  /** What to do about stored visits that these retell at other times or places. The default is to stop. */
  retold?: "stop" | "replace" | "keep-both" | undefined;
  madeMs?: number;
}

/** Each visit that was given is imported, a duplicate, or extends a stored stay. */
export interface Imported extends Written {
  id: string;
  extended: number;
  /** The stored visits that were removed because they were retold. */
  replaced: number;
  /** The duplicates whose offset from UTC is not the stored one. */
  differing: number;
  /** The distinct ids of the visits given. */
  ids: { users: string[]; places: string[] };
}

/** A prediction goes if it fails either test. */
export interface Retention {
  /** Those made before this time go. */
  beforeMs?: number;
  /** All but this many of the newest go. */
  keep?: number;
  /** Only this maker's runs are counted or removed. */
  madeBy?: string;
}

/** What `forget` removed. Other users' rows count where they held what the workspace knew only through this user. */
export interface Forgotten {
  user: string;
  visits: number;
  /** Those that nobody else visited. */
  places: number;
  lessons: number;
  /** Each with its checkpoints. */
  predictions: number;
  replies: number;
  /** The kinds of fitted model that named the user, and must be trained again. */
  fitted: string[];
  /** Whether there were threads of `whither studio`. They go whole, as any may hold the user's data. */
  studioThreads: boolean;
  /** Whether an earlier `forget` had been cut short, as by a full disk, and is now complete. */
  finishedEarlier: boolean;
  /** Where the user's data may still be, in words. */
  beyondReach: string[];
}

export interface Status {
  /** With no password. */
  location: string;
  format: number;
  bytes: number;
  visits: number;
  users: number;
  places: number;
  categories: number;
  /** Visits whose own row has coordinates. */
  locatedVisits: number;
  from: string | null;
  to: string | null;
  /** Rows of `--places` tables. */
  listedPlaces: number;
  lessons: number;
  fitted: { kind: string; reach: string | null }[];
  predictions: number;
  /** Paused, running or killed. */
  unfinishedRuns: number;
  replies: number;
}

/** Where an import leaves its rejected rows, in the workspace's folder. */
export const REJECTS_FILE = "rejected.csv";

/** A workspace. Every write is one transaction, durable when its promise resolves. */
export interface Store {
  /** Undefined for a workspace in memory or in PostgreSQL. */
  readonly folder: string | undefined;

  /** Cheap enough to call before every prediction. */
  revision(): Promise<Revision>;

  /** Writes all the batches and the place table, or nothing if the source throws. */
  addVisits(batches: Batches, places?: PlaceEntry[]): Promise<Written>;
  /** The same as a recorded import, which recognises visits that are told again and can be undone. */
  importVisits(batches: Batches, source: ImportSource): Promise<Imported>;
  /** Oldest first. */
  imports(): Promise<ImportRecord[]>;
  undoImport(id: string): Promise<Undone>;
  /** Sets the end of a stored visit. */
  endVisit(visit: VisitId, untilMs: number): Promise<void>;
  removeVisit(visit: VisitId): Promise<Removed>;
  /** Sets the details that are not null, above whatever any row says now or later. */
  correctPlace(place: string, details: PlaceDetails): Promise<void>;
  /** Moves one place's visits, and those to come, to another. Returns how many there were. */
  mergePlaces(from: string, into: string): Promise<number>;
  /** Pages in time order, ties in import order: everyone's, or one user's. Corrections of places are applied. */
  visits(span: Span, user?: string): AsyncIterable<Visit[]>;
  /** A user's visits that start or go on between two instants. */
  visitsNear(user: string, fromMs: number, toMs: number): Promise<Visit[]>;
  /** Whether there is a visit or a run of theirs. */
  hasUser(user: string): Promise<boolean>;
  /** The time zone that was last named for each user. */
  zones(): Promise<Map<string, string>>;
  places(): Promise<PlaceEntry[]>;
  /** The visited places whose ids match an SQL LIKE pattern, in the order in which they were first written. */
  placeIds(like: string): Promise<string[]>;

  /** The visits as of now. Given what it gave before, it brings that up to date where it can. */
  history(held?: ReadHistory): Promise<ReadHistory>;

  /** A lesson whose id is already there is left as it was. */
  addLessons(lessons: Lesson[]): Promise<void>;
  /** In the order written. */
  lessons(span: Span): Promise<Lesson[]>;
  /** False if there is no such lesson. */
  removeLesson(id: string): Promise<boolean>;

  /** Replaces what was fitted of each kind, all at once. */
  saveFitted(fitted: Fitted[]): Promise<void>;
  fitted(): Promise<Fitted[]>;

  /** Inserts, or replaces by id. Predictions can be recomputed, so they need not survive a power cut. */
  savePredictions(predictions: StoredPrediction[]): Promise<void>;
  /** Sets a saved prediction's result. False if it has been forgotten or pruned meanwhile: it is not written back. */
  finishPrediction(id: string, result: unknown): Promise<boolean>;
  markEdited(id: string): Promise<void>;
  /** Replaces a run's transcript, and adds to the record of whose data it holds. A run that is gone gets neither. */
  saveTranscript(id: string, transcript: unknown, holds: Holdings): Promise<void>;
  /** Keeps a new run's checkpoints in memory, until its transcript is saved. */
  deferCheckpoints(id: string): void;
  /** Whose data a run is on record as holding. */
  holdings(id: string): Promise<Holdings>;
  transcript(id: string): Promise<unknown>;
  /** Finished predictions in the order of their making, all or one user's. */
  predictions(user?: string): AsyncIterable<StoredPrediction[]>;
  prediction(id: string): Promise<StoredPrediction | undefined>;
  /** The finished prediction made last for this user and time, of those that were not edited. */
  latestPrediction(user: string, atMs: number | null): Promise<StoredPrediction | undefined>;

  /** Chat replies and embeddings by a hash of their request. */
  reply(key: string): Promise<unknown>;
  /** `users` are those whose data the request held, so that `forget` can find it. */
  saveReply(key: string, reply: unknown, users: string[]): Promise<void>;

  /** Removes a user from every table, and then from the bytes on disk. It rewrites the files, so it takes a while. */
  forget(user: string): Promise<Forgotten>;
  /** Removes old predictions with their checkpoints, and returns how many. Cheap enough to call every second. */
  prune(retention: Retention): Promise<number>;
  /** Gives the space of removed rows back to the disk. */
  compact(): Promise<void>;
  status(): Promise<Status>;

  /** LangGraph's checkpointer on the same database. */
  readonly checkpointer: BaseCheckpointSaver;
  close(): Promise<void>;
}
