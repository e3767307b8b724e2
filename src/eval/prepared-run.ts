import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { dataOf, namesChatModel, type TopologyData } from "../../graphs/outline.ts";
import type { ModelChoices } from "../chat/client.ts";
import { namesModel } from "../chat/connect.ts";
import { cacheKey } from "../chat/reply-cache.ts";
import { getOrCreate } from "../collections/tally.ts";
import type { Engine } from "../domain/decisions.ts";
import { WhitherError } from "../domain/errors.ts";
import { counted, formatCount } from "../domain/wording.ts";
import { DEFAULT_TUNING, SHIPPED } from "../ranker/local-model.ts";
import { codeFile, versionOf } from "../runtime/package-files.ts";
import { type Case, casesOf } from "./cases.ts";
import { type Dataset, type Extent, readDataset } from "./dataset.ts";
import type { Dropped } from "./filters.ts";
import { holdsCode } from "./own-code.ts";
import { type Study, studyOf } from "./protocols.ts";
import { loadTracked, modelsIn, type TrackedTopology, topologyFilesIn, unseenCode } from "./run-topology.ts";
import { answeringModels, type Settings, type SettingsInput, settle } from "./settings.ts";

export const LOG_FORMAT = 1;

/** Enough cases under way to keep a server busy. Only about a third of hybrid cases ask it. */
const CHAT_LESSON_LAGS: Record<Engine, number> = { local: 32, llm: 32, hybrid: 128 };

/** The first line of a run log: all that is needed to tell two runs apart, or to make one again. */
export interface Header {
  type: "header";
  format: number;
  settings: Settings;
  topology: TopologyData;
  chatModels?: string[];
  /** The fingerprints of the user's own code. */
  code?: string[];
  data?: Extent;
  n: number;
  dropped: Dropped[];
  /** `fitted` is absent until the fitting is done. */
  hashes: { data: string; cases: string; topology: string; prompts: string; weights: string; fitted?: string };
  versions: { whither: string; langgraph: string; node: string };
}

/** An evaluation whose settings and topology are valid. Its settings are plain JSON. */
export interface CheckedRun extends TrackedTopology {
  settings: Settings;
  /** As they were given, objects and all. */
  models: ModelChoices;
  /** The name of every chat model that it may ask. */
  chatModels: string[];
  /** Whether it names a chat or an embedding model. */
  asksModel: boolean;
}

/** An evaluation with its data read and its cases chosen. Nothing has been fitted yet. */
export interface PreparedRun extends CheckedRun {
  header: Header;
  dataset: Dataset;
  study: Study;
  cases: Case[];
  read: DatasetReader;
}

/** One that remembers what it has read lets many runs share the same files, and their cases. */
export type DatasetReader = typeof readDataset;

export function hashOf(content: unknown): string {
  return cacheKey(content).slice(0, 16);
}

function promptsHash(): string {
  const folder = codeFile("prompts");
  const names = readdirSync(folder).filter((name) => /(?<!\.d)\.[jt]s$/.test(name));
  return hashOf(names.sort().map((name) => readFileSync(join(folder, name), "utf8")));
}

/** Stands for the built-in code that scores a case, together with the version. */
export const builtInHashes = () => ({ prompts: promptsHash(), weights: hashOf([SHIPPED, DEFAULT_TUNING]) });

export function versions(): Header["versions"] {
  return { whither: versionOf("whither"), langgraph: versionOf("@langchain/langgraph"), node: process.versions.node };
}

function noCases({ protocol, split }: Settings, { rows }: Dataset, dropped: Dropped[]): WhitherError {
  const losses = dropped.filter(({ count }) => count > 0).map(({ what, count }) => `${formatCount(count)} ${what}`);
  return new WhitherError(
    "invalid-input",
    `${protocol} leaves no ${split} case among ${counted(rows.length, "visit")} (dropped: ${losses.join("; ") || "none"}).`,
    protocol === "every-visit" ? "Give a longer history." : "Try --protocol every-visit, which filters nothing.",
  );
}

/** Validates the settings and the topology, and reads no data. */
export async function checkRun(input: SettingsInput): Promise<CheckedRun> {
  const { topology: choice, models: names } = settle(input);
  const tracked = await loadTracked(choice);
  const { topology } = tracked;
  const models = { ...input.models, inTopology: namesChatModel(topology) || undefined };
  const { model = [], agentModels = {} } = names;
  const chatModels = [...new Set([model, Object.values(agentModels), modelsIn(topology)].flat())];
  const asksModel = namesModel(models);
  const waitsOnServer = chatModels.length > 0 || names.embeddingModel?.startsWith("hf:") === false;
  const lessonLag = input.lessonLag ?? (waitsOnServer ? CHAT_LESSON_LAGS[models.engine ?? topology.engine] : undefined);
  const settings = settle({ ...input, models, lessonLag, topology: holdsCode(choice) ? topology.name : choice });
  const code = [...tracked.code, ...(holdsCode(models) ? [unseenCode()] : [])];
  return { ...tracked, code, settings, models, chatModels, asksModel };
}

/** Every file that a run reads. */
export function inputsOf({ settings, sources = [] }: { settings: Settings; sources?: string[] }): string[] {
  const { files, trainOn = [], reading } = settings;
  return [files, trainOn, reading.places ?? [], sources, topologyFilesIn(settings)].flat();
}

function chooseCases(dataset: Dataset, settings: Settings) {
  const study = studyOf(dataset, settings);
  const dropped = [{ what: "rows that could not be read", count: dataset.rejected }, ...study.dropped];
  if (study.targets.length === 0) throw noCases(settings, dataset, dropped);
  const cases = casesOf({ ...study, targets: study.targets.slice(0, settings.limit) }, dataset.presplit);
  return { study, dropped, cases, hash: hashOf(cases.map(({ target: { user, atMs, place } }) => [user, atMs, place])) };
}

const chosen = new WeakMap<Dataset, Map<string, ReturnType<typeof chooseCases>>>();

/** Reads the files and chooses the cases. */
export async function prepareRun(input: SettingsInput, read: DatasetReader = readDataset): Promise<PreparedRun> {
  const checked = await checkRun(input);
  const { settings, code, chatModels } = checked;
  const dataset = await read(settings.files, settings.reading);
  const { study, dropped, cases, hash } = getOrCreate(
    getOrCreate(chosen, dataset, () => new Map()),
    hashOf([settings.protocol, settings.split, settings.seed, settings.limit]),
    () => chooseCases(dataset, settings),
  );
  const topology = dataOf(checked.topology);
  const hashes = { data: dataset.hash, cases: hash, topology: hashOf(topology), ...builtInHashes() };
  const facts = { settings, topology, chatModels, code, data: dataset.extent, n: cases.length, dropped, hashes };
  const header: Header = { type: "header", format: LOG_FORMAT, ...facts, versions: versions() };
  return { ...checked, header, dataset, study, cases, read };
}

/** What decides a run's result. Files may move and Node may be updated, since the hashes stand for the contents. */
export function identityOf({ settings, topology, code = [], hashes, versions }: Header) {
  const { files: _, reading: __, topology: ___, ...rest } = settings;
  const models = answeringModels(settings);
  return { ...rest, models, topology, code, hashes: { ...hashes, fitted: undefined }, version: versions.whither };
}
