import pMap from "p-map";
import type { Topology } from "../../graphs/topology.ts";
import { topologyOf } from "../../graphs/topology.ts";
import type { ModelClient } from "../chat/client.ts";
import { DEFAULT_SEED, seededRandom } from "../collections/random.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import type { SituationLevel } from "../domain/lesson.ts";
import { formatInstant } from "../domain/time.ts";
import type { Stop } from "../domain/view.ts";
import type { History } from "../history/history.ts";
import { adaptNetworks } from "../ranker/adaptation.ts";
import { type LessonTrial, likeliestLessonWeight } from "../ranker/lessons.ts";
import {
  DEFAULT_TUNING,
  LOCAL_KIND,
  type LocalData,
  SHIPPED,
  SIGNATURE,
  STAY_SIGNATURE,
  type Tuning,
} from "../ranker/local-model.ts";
import { fitStays, type StayFit } from "../ranker/stays/fit-stays.ts";
import { openReplay } from "../workspace/replay.ts";
import { WorkspaceData } from "../workspace/workspace-data.ts";
import { fitBlend } from "./fit-blend.ts";

const full = topologyOf("full");

export interface FitOptions {
  /** Only visits before this instant are read. */
  untilMs?: number;
  seed?: number;
  fromScratch?: boolean;
  progress?: Progress;
  /** Its embedding model files the lessons, and its chat model is tried for the hybrid blend. */
  models?: ModelClient | undefined;
  /** The topology for which the chat model is tried. The default is `full`. */
  topology?: Topology | undefined;
}

export interface FitReport extends Tuning {
  /** The last visit that was read. Queries up to then go on using the shipped weights. */
  reach: string;
  trainedOn: number;
  heldOut: number;
  weights: "adapted" | "shipped";
  /** Mean negative log-likelihood of the held-out visits; null if there were too few. */
  loss: { shipped: number; adapted: number } | null;
  /** The network that learns what the ends of stays mean; null where too few visits have one. */
  stays: (Omit<StayFit, "weights"> & { kept: boolean }) | null;
  lessons: number;
  /** What the chat model's opinion is worth; null when none was tried. */
  blend: Awaited<ReturnType<typeof fitBlend>>;
}

/** Predicts each held-out visit and learns from it in turn, noting how the lessons fared. */
async function replayTail(data: WorkspaceData, tail: Stop[], { progress, models }: FitOptions) {
  const replay = openReplay(data, { ...full, engine: "local" }, { models });
  const trials: Record<SituationLevel, LessonTrial[]> = { activity: [], location: [] };
  if (models?.settings.embeddingModel) {
    // The replay goes one visit at a time, so the vectors that it will need are fetched together beforehand.
    const predict = ({ user, atMs }: Stop) => replay.predict({ user, at: formatInstant(atMs) });
    await pMap(tail, predict, { concurrency: models.lookahead });
  }
  for (const [done, { user, place, atMs }] of tail.entries()) {
    const { plan, places, lessons } = (await replay.learn({ user, place: place.id, at: formatInstant(atMs) }))
      .prediction;
    trials.activity.push({
      probabilities: new Map(plan.map(({ category, probability }) => [category, probability])),
      lessons: lessons.filter(({ level }) => level === "activity"),
      actual: place.category,
    });
    trials.location.push({
      probabilities: new Map(places.map(({ id, probability }) => [id, probability])),
      lessons: lessons.filter(({ level }) => level === "location"),
      actual: place.id,
    });
    progress?.("learning from misses", done + 1, tail.length);
  }
  return trials;
}

/** Adapts the local engine to a history, and draws lessons from its latest misses. It stores nothing. */
export async function fitLocal(history: History, options: FitOptions = {}) {
  const { untilMs = Infinity, seed = DEFAULT_SEED, fromScratch = false, progress, models, topology = full } = options;
  const view = history.before(untilMs);
  const reachMs = view.visits().at(-1)?.atMs;
  if (reachMs === undefined) {
    throw new WhitherError("invalid-input", "There are no visits to fit on.", "Import some, or give a later --until.");
  }
  const random = seededRandom(seed);
  const { tail, networks, temperature, trainedOn, loss } = await adaptNetworks(view, { fromScratch, random, progress });
  const stays = await fitStays(view, networks ?? SHIPPED.networks, temperature, { random, progress });

  const draft: LocalData = { ...DEFAULT_TUNING, signature: SIGNATURE, networks };
  const rehearsal = new WorkspaceData(history, undefined, [
    { kind: LOCAL_KIND, reachMs: tail[0]!.atMs - 1, data: draft },
  ]);
  const trials = await replayTail(rehearsal, tail, options);
  const lessonWeight = {
    activity: likeliestLessonWeight(trials.activity, draft.lessonWeight.activity),
    location: likeliestLessonWeight(trials.location, draft.lessonWeight.location),
  };

  const blend = models ? await fitBlend(rehearsal, tail, { models, topology, progress }) : null;

  const data: LocalData = { ...draft, temperature, lessonWeight };
  if (stays?.weights) data.stays = { signature: STAY_SIGNATURE, weights: stays.weights };
  const fitted: Fitted = { kind: LOCAL_KIND, reachMs, data: { ...data, blend } };
  // Which visits were replayed depends on where the data ends, so their lessons are known only from there on.
  const lessons = rehearsal.memory.all().map((lesson) => ({ ...lesson, knownAtMs: reachMs }));
  const report: FitReport = {
    reach: formatInstant(reachMs),
    trainedOn,
    heldOut: tail.length,
    weights: networks ? "adapted" : "shipped",
    loss,
    stays: stays && { kept: stays.weights !== null, moves: stays.moves, loss: stays.loss },
    temperature,
    lessonWeight,
    lessons: lessons.length,
    blend,
  };
  return { fitted, lessons, report };
}
