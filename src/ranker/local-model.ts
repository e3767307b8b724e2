import { createHash } from "node:crypto";
import { getOrCreate } from "../collections/tally.ts";
import type { Fitted } from "../domain/fitted.ts";
import type { SituationLevel } from "../domain/lesson.ts";
import type { Scene } from "../domain/scene.ts";
import { CATEGORY_FEATURES } from "./features/categories.ts";
import { CONTEXT_FEATURES } from "./features/context.ts";
import { KERNEL_FEATURE_NAMES } from "./features/feature.ts";
import { PLACE_FEATURES } from "./features/places.ts";
import { VISIT_FEATURES } from "./features/visits.ts";
import { INTENTION_SHAPE } from "./intention-model.ts";
import { loadWeights, type Params, saveWeights, type Weights } from "./neural/tensors.ts";
import { RANKER_SHAPE } from "./ranker.ts";
import shipped from "./shipped-weights.json" with { type: "json" };
import { STAY_FEATURE_NAMES } from "./stays/features.ts";
import { STAY_SHAPE } from "./stays/stay-model.ts";

export const LOCAL_KIND = "local";

export interface Networks<Form = Params> {
  intention: Form;
  ranker: Form;
}

export interface Tuning {
  /** Divides the ranker's scores. */
  temperature: number;
  /** How far one lesson from an identical situation moves a log-probability. */
  lessonWeight: Record<SituationLevel, number>;
}

/** What `fit` stores. It holds no ids. */
export interface LocalData extends Tuning {
  signature: string;
  /** Null where the shipped networks validated better. */
  networks: Networks<Weights> | null;
  /** The second stage, where visits have ends. None is shipped. */
  stays?: { signature: string; weights: Weights };
}

export type LocalModel = Networks & Tuning & { stays: Params | null };

export const DEFAULT_TUNING: Tuning = { temperature: 1, lessonWeight: { activity: 0.05, location: 0.1 } };

/** Identifies the networks' shapes and inputs. Weights fitted to others are set aside, never misread. */
export const SIGNATURE = createHash("sha256")
  .update(JSON.stringify([INTENTION_SHAPE, RANKER_SHAPE]))
  .update(KERNEL_FEATURE_NAMES.join())
  .update(
    [...CONTEXT_FEATURES, ...CATEGORY_FEATURES, ...PLACE_FEATURES, ...VISIT_FEATURES].map(({ name }) => name).join(),
  )
  .digest("hex")
  .slice(0, 16);

export const STAY_SIGNATURE = JSON.stringify([STAY_SHAPE, STAY_FEATURE_NAMES]);

export const SHIPPED: { signature: string; networks: Networks<Weights> } = shipped;

export function loadNetworks({ intention, ranker }: Networks<Weights>): Networks {
  return { intention: loadWeights(intention), ranker: loadWeights(ranker) };
}

export function saveNetworks({ intention, ranker }: Networks): Networks<Weights> {
  return { intention: saveWeights(intention), ranker: saveWeights(ranker) };
}

const loaded = new WeakMap<Networks<Weights>, Networks>();
const loadedStays = new WeakMap<Weights, Params>();

function usableData(fitted: Fitted | "too-late" | undefined): LocalData | undefined {
  const data = typeof fitted === "object" ? (fitted.data as LocalData) : undefined;
  return data?.signature === SIGNATURE ? data : undefined;
}

/** What was fitted on the workspace if the query may see it, else the shipped weights. */
export function localModelOf(scene: Scene): LocalModel {
  const data = usableData(scene.fitted(LOCAL_KIND));
  const weights = data?.networks ?? SHIPPED.networks;
  const { temperature, lessonWeight } = data ?? DEFAULT_TUNING;
  const stays =
    data?.stays?.signature === STAY_SIGNATURE ? getOrCreate(loadedStays, data.stays.weights, loadWeights) : null;
  return { temperature, lessonWeight, stays, ...getOrCreate(loaded, weights, loadNetworks) };
}

/** Says why a fitted model was passed over. */
export function localModelNotice(scene: Scene): string | undefined {
  const fitted = scene.fitted(LOCAL_KIND);
  if (fitted === "too-late")
    return "The fitted model has seen visits from this time on, so the shipped weights answered.";
  if (fitted && !usableData(fitted)) {
    return "The fitted model is from another version, so the shipped weights answered. Run `whither fit` again.";
  }
  return undefined;
}
