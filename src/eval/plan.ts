import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Topology } from "../../graphs/topology.ts";
import { namesModel } from "../chat/connect.ts";
import { cacheKey } from "../chat/reply-cache.ts";
import type { Engine } from "../domain/decisions.ts";
import { WhitherError } from "../domain/errors.ts";
import { counted, formatCount } from "../domain/wording.ts";
import { DEFAULT_TUNING, SHIPPED } from "../ranker/local-model.ts";
import { codeFile, versionOf } from "../runtime/package-files.ts";
import { loadTopology } from "../workspace/load-topology.ts";
import { type Case, casesOf } from "./cases.ts";
import { type Dataset, readDataset } from "./dataset.ts";
import type { Dropped } from "./filters.ts";
import { type Study, studyOf } from "./protocols.ts";
import { type Settings, type SettingsInput, settle } from "./settings.ts";

export const LOG_FORMAT = 1;

/** Enough cases under way to keep a server busy. Only about a third of hybrid cases ask it. */
const CHAT_LESSON_LAGS: Record<Engine, number> = { local: 32, llm: 32, hybrid: 128 };

/** The first line of a run log: all that is needed to tell two runs apart, or to make one again. */
export interface Header {
  type: "header";
  format: number;
  settings: Settings;
  topology: Omit<Topology, "agents">;
  n: number;
  dropped: Dropped[];
  /** `fitted` is absent until the fitting is done. */
  hashes: { data: string; cases: string; topology: string; prompts: string; weights: string; fitted?: string };
  versions: { whither: string; langgraph: string; node: string };
}

/** An evaluation with its data read and its cases chosen. Nothing has been fitted yet. */
export interface Plan {
  header: Header;
  settings: Settings;
  topology: Topology;
  dataset: Dataset;
  study: Study;
  cases: Case[];
  read: DatasetReader;
}

/** One that remembers what it has read lets a worker plan many runs on the same files. */
export type DatasetReader = typeof readDataset;

export function hashOf(content: unknown): string {
  return cacheKey(content).slice(0, 16);
}

function promptsHash(): string {
  const folder = codeFile("prompts");
  const names = readdirSync(folder).filter((name) => /(?<!\.d)\.[jt]s$/.test(name));
  return hashOf(names.sort().map((name) => readFileSync(join(folder, name), "utf8")));
}

/** Stands for the code that scores a case. The version stands for the built-in agents. */
export function codeHashes(topology: Topology) {
  const { agents, ...described } = topology;
  const code = agents.map((agent) => Object.values(agent).map(String));
  return { topology: hashOf([described, code]), prompts: promptsHash(), weights: hashOf([SHIPPED, DEFAULT_TUNING]) };
}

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
export async function checkRun(input: SettingsInput): Promise<Pick<Plan, "settings" | "topology">> {
  const topology = await loadTopology(settle(input).topology);
  const agentModels = { ...topology.models, ...input.models?.agentModels };
  const models = { ...input.models, agentModels };
  const chatLag = CHAT_LESSON_LAGS[models.engine ?? topology.engine];
  const lessonLag = input.lessonLag ?? (namesModel(models) ? chatLag : undefined);
  return { topology, settings: settle({ ...input, models, lessonLag }) };
}

/** Reads the files and chooses the cases. */
export async function planRun(input: SettingsInput, read: DatasetReader = readDataset): Promise<Plan> {
  const { settings, topology } = await checkRun(input);
  const dataset = await read(settings.files, settings.reading);
  const study = studyOf(dataset, settings);
  const dropped = [{ what: "rows that could not be read", count: dataset.rejected }, ...study.dropped];
  if (study.targets.length === 0) throw noCases(settings, dataset, dropped);
  const cases = casesOf({ ...study, targets: study.targets.slice(0, settings.limit) }, dataset.presplit);

  const { agents: _, ...described } = topology;
  const hashes = {
    data: dataset.hash,
    cases: hashOf(cases.map(({ target: { user, atMs, place } }) => [user, atMs, place])),
    ...codeHashes(topology),
  };
  const facts = { settings, topology: described, n: cases.length, dropped, hashes, versions: versions() };
  return { header: { type: "header", format: LOG_FORMAT, ...facts }, settings, topology, dataset, study, cases, read };
}
