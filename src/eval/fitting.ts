import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Topology } from "../../graphs/topology.ts";
import type { ModelClient } from "../chat/client.ts";
import { DEFAULT_SEED } from "../collections/random.ts";
import { getOrCreate } from "../collections/tally.ts";
import { WhitherError } from "../domain/errors.ts";
import type { Fitted, Progress } from "../domain/fitted.ts";
import type { Lesson } from "../domain/lesson.ts";
import { formatInstant } from "../domain/time.ts";
import { fitLocal } from "../fit/fit.ts";
import { History } from "../history/history.ts";
import { makeOutputFolder } from "../output/write.ts";
import { LOCAL_KIND } from "../ranker/local-model.ts";
import { SID_KIND } from "../sid/sid-model.ts";
import { trainSid, transferSid } from "../sid/train-sid.ts";
import { openStore } from "../store/open.ts";
import { sidOptionsFor } from "../workspace/sid.ts";
import type { Dataset } from "./dataset.ts";
import { type CheckedRun, hashOf, type PreparedRun } from "./prepared-run.ts";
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
  /** The run in whose topology a chat model is tried, if not the one being trained. */
  triedIn?: PreparedRun;
  /** Train only this kind. */
  only?: string;
}

/** Keeps each training in a file, so that several runs or processes can share it. */
export function folderCache(folder: string): TrainingCache {
  return async (key, train) => {
    const path = join(folder, `${key}.json`);
    const text = await readFile(path, "utf8").catch(() => undefined);
    if (text !== undefined) return JSON.parse(text);
    makeOutputFolder(folder);
    const training = await train();
    await writeFile(`${path}.${process.pid}`, JSON.stringify(training), { mode: 0o600 });
    await rename(`${path}.${process.pid}`, path);
    return training;
  };
}

interface Source {
  hash: string;
  history(): History;
}

const sources = new WeakMap<Study, Source>();

/** Training gets a history of its own, so no later visit is even within reach. */
function sourceOf({ places }: Dataset, study: Study): Source {
  return getOrCreate(sources, study, ({ training }) => ({
    hash: hashOf([places, training.map(({ part: _, trip: __, note: ___, ...visit }) => visit)]),
    history: () => new History(places).add(training),
  }));
}

async function fittedIn(workspace: string, { cases }: PreparedRun): Promise<Fitted[]> {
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

/** A seed in the topology wins over the evaluation's. */
function sidOptionsOf(topology: Topology, seed: number) {
  const options = sidOptionsFor(topology);
  return options?.seed === DEFAULT_SEED ? { ...options, seed } : options;
}

/** The kinds of training that a run needs. Runs with the same signature share theirs. */
export function trainingsNeeded({ settings, topology }: CheckedRun) {
  const { files, reading, protocol, seed, fromScratch, trainOn, fitted } = settings;
  const needs = [
    { kind: LOCAL_KIND, options: settings.fit && topology.fit && { fromScratch } },
    { kind: SID_KIND, options: sidOptionsOf(topology, seed) },
  ];
  return needs
    .filter(({ options }) => options)
    .map((need) => ({ ...need, signature: hashOf([need, files, reading, protocol, seed, trainOn, fitted]) }));
}

interface Trainer {
  run: PreparedRun;
  own: Source;
  /** The other city, where there is one to train on. */
  elsewhere: Source | undefined;
  /** Trains once for each set of `facts`, beside the seed and the kind's options. */
  once(facts: unknown[], train: () => Promise<Training>): Promise<Training>;
}

async function trainLocal({ run, own, elsewhere, once }: Trainer, options: FittingOptions): Promise<Training> {
  const { settings } = run;
  const { topology, header, code } = options.triedIn ?? run;
  const { seed, fromScratch } = settings;
  const source = elsewhere ?? own;
  const models = settings.models.mode === "dry-run" ? undefined : options.models;
  const { weights, prompts, topology: wiring } = header.hashes;
  // The topology matters only to the trial of a chat model, so runs that have none share their fit.
  const tried = run.chatModels.length > 0 && [wiring, code, prompts];
  const asked = models && [answeringModels(settings), settings.models.mode, tried];
  const training = await once([source.hash, weights, asked], async () => {
    const { progress } = options;
    const { fitted, lessons } = await fitLocal(source.history(), { seed, fromScratch, progress, models, topology });
    return { fitted: [fitted], lessons };
  });
  if (!elsewhere) return training;
  // Another city's weights hold no ids and none of these visits, so every case may use them. Its lessons stay there.
  return { fitted: training.fitted.map((fitted) => ({ ...fitted, reachMs: Number.MIN_SAFE_INTEGER })), lessons: [] };
}

async function trainIds({ run, own, elsewhere, once }: Trainer, { progress }: FittingOptions): Promise<Training> {
  const options = sidOptionsOf(run.topology, run.settings.seed);
  const source = elsewhere ?? own;
  const training = await once([source.hash], async () => ({
    fitted: [await trainSid(source.history().before(Infinity), options, progress)],
    lessons: [],
  }));
  if (!elsewhere) return training;
  return once([source.hash, own.hash], async () => ({
    fitted: [await transferSid(training.fitted[0]!, own.history().before(Infinity), progress)],
    lessons: [],
  }));
}

/** Fits what the topology needs, on the training part alone. */
export async function trainFor(run: PreparedRun, options: FittingOptions = {}): Promise<Training> {
  const { cache = (_, train) => train(), only } = options;
  const { settings, header } = run;
  const given = settings.fitted === undefined ? [] : await fittedIn(settings.fitted, run);
  const trainings: Training[] = [{ fitted: given, lessons: [] }];
  for (const { kind, options: how } of trainingsNeeded(run)) {
    if ((only ?? kind) !== kind || given.some((fitted) => fitted.kind === kind)) continue;
    const other = settings.trainOn && (await run.read(settings.trainOn, { ...settings.reading, places: undefined }));
    const trainer: Trainer = {
      run,
      own: sourceOf(run.dataset, run.study),
      elsewhere: other && sourceOf(other, studyOf(other, { ...settings, protocol: "every-visit" })),
      once: (facts, train) => cache(`${kind}-${hashOf([facts, how, settings.seed, header.versions.whither])}`, train),
    };
    trainings.push(await (kind === LOCAL_KIND ? trainLocal : trainIds)(trainer, options));
  }
  return { fitted: trainings.flatMap(({ fitted }) => fitted), lessons: trainings.flatMap(({ lessons }) => lessons) };
}

/** Trains run after run. Equal trainings come back as one object, which lets their runs share steps. */
export function trainerOf(options: Omit<FittingOptions, "models">) {
  const trainings = new Map<string, Training>();
  return async (run: PreparedRun, models?: ModelClient) => {
    const own = await trainFor(run, { ...options, models });
    const hash = hashOf(own);
    return { hash, training: getOrCreate(trainings, hash, () => own) };
  };
}
