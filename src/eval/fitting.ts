import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { WhitherError } from "../core/errors.ts";
import type { Fitted, Progress } from "../core/fitted.ts";
import type { Lesson } from "../core/lesson.ts";
import { formatInstant } from "../core/time.ts";
import { History } from "../data/history/history.ts";
import { openStore } from "../data/store/open.ts";
import { fitLocal } from "../engine/fit.ts";
import type { ModelClient } from "../llm/client.ts";
import { LOCAL_KIND } from "../models/local-model.ts";
import type { Dataset } from "./dataset.ts";
import { hashOf, type Plan } from "./plan.ts";
import { type Study, studyOf } from "./protocols.ts";
import { answeringModels } from "./settings.ts";

/** What was learned from the training part, as plain JSON. */
export interface Training {
  fitted: Fitted[];
  lessons: Lesson[];
}

/** Gives the training under a key, made if need be. The key covers the visits, options, seed, weights and version. */
export type TrainingCache = (key: string, train: () => Promise<Training>) => Promise<Training>;

export interface FittingOptions {
  cache?: TrainingCache;
  progress?: Progress;
  models?: ModelClient | undefined;
}

/** Keeps each training in a file, so that several runs or processes can share it. */
export function folderCache(folder: string): TrainingCache {
  return async (key, train) => {
    const path = join(folder, `${key}.json`);
    const text = await readFile(path, "utf8").catch(() => undefined);
    if (text !== undefined) return JSON.parse(text);
    const training = await train();
    await mkdir(folder, { recursive: true });
    await writeFile(`${path}.${process.pid}`, JSON.stringify(training), { mode: 0o600 });
    await rename(`${path}.${process.pid}`, path);
    return training;
  };
}

/** Training gets a history of its own, so no later visit is even within reach. */
function sourceOf({ places }: Dataset, { training }: Study) {
  const visits = training.map(({ part: _, trip: __, ...visit }) => visit);
  return { hash: hashOf([places, visits]), history: () => new History(places).add(training) };
}

async function fittedIn(workspace: string, { cases }: Plan): Promise<Fitted[]> {
  const store = await openStore(workspace, { create: false });
  const fitted = await store.fitted().finally(() => store.close());
  if (fitted.length === 0) {
    throw new WhitherError("not-trained", "That workspace has fitted nothing.", "Fit there, or leave out --fitted.");
  }
  const firstMs = cases[0]!.target.atMs;
  const late = fitted.find(({ reachMs }) => reachMs >= firstMs);
  if (!late) return fitted;
  throw new WhitherError(
    "invalid-input",
    `The workspace's "${late.kind}" model has seen visits up to ${formatInstant(late.reachMs)}, past the first case.`,
    `Train it again with --until ${formatInstant(firstMs)} or earlier.`,
  );
}

/** Fits what the topology needs, on the training part alone. */
export async function trainFor(plan: Plan, options: FittingOptions = {}): Promise<Training> {
  const { cache = (_, train) => train(), progress } = options;
  const { settings, topology, header } = plan;
  const { seed, fromScratch, trainOn } = settings;
  const given = settings.fitted === undefined ? [] : await fittedIn(settings.fitted, plan);
  const lacks = (wanted: string) => !given.some(({ kind }) => kind === wanted);
  const keyOf = (kind: string, ...facts: unknown[]) =>
    `${kind}-${hashOf([facts, seed, header.hashes.weights, header.versions.whither])}`;

  const other = trainOn && (await plan.read(trainOn, { ...settings.reading, places: undefined }));
  const elsewhere = other && sourceOf(other, studyOf(other, { ...settings, protocol: "every-visit" }));
  const trainings: Training[] = [{ fitted: given, lessons: [] }];

  if (settings.fit && topology.fit && lacks(LOCAL_KIND)) {
    const source = elsewhere ?? sourceOf(plan.dataset, plan.study);
    const models = settings.models.mode === "dry-run" ? undefined : options.models;
    const asked = models && [
      answeringModels(settings),
      settings.models.mode,
      header.hashes.topology,
      header.hashes.prompts,
    ];
    const local = await cache(keyOf(LOCAL_KIND, source.hash, fromScratch, asked), async () => {
      const { fitted, lessons } = await fitLocal(source.history(), { seed, fromScratch, progress, models, topology });
      return { fitted: [fitted], lessons };
    });
    // Another city's weights hold no ids and none of these visits, so every case may use them. Its lessons stay there.
    const moved = local.fitted.map((fitted) => ({ ...fitted, reachMs: Number.MIN_SAFE_INTEGER }));
    trainings.push(elsewhere ? { fitted: moved, lessons: [] } : local);
  }
  return { fitted: trainings.flatMap(({ fitted }) => fitted), lessons: trainings.flatMap(({ lessons }) => lessons) };
}
