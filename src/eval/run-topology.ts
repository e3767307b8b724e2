import { randomUUID } from "node:crypto";
import { relative, sep } from "node:path";
import { settledSteps } from "../../graphs/outline.ts";
import type { Topology } from "../../graphs/topology.ts";
import { modelName } from "../chat/model.ts";
import { isRecord } from "../collections/records.ts";
import { WhitherError } from "../domain/errors.ts";
import { loadTopology, type TopologySource } from "../workspace/load-topology.ts";
import { fingerprintOf, holdsCode } from "./own-code.ts";

const UNSEEN = "unseen-";

/** A topology, and what stands for the user's own code in it. */
export interface TrackedTopology {
  topology: Topology;
  /** A fingerprint of each module. Code whose source cannot be seen gets a random one, which matches nothing earlier. */
  code: string[];
  /** The files that it was loaded from. */
  sources: string[];
}

export const unseenCode = () => UNSEEN + randomUUID();
export const isUnseen = (fingerprint: string) => fingerprint.startsWith(UNSEEN);

export async function loadTracked(choice: TopologySource): Promise<TrackedTopology> {
  const sources: string[] = [];
  const topology = await loadTopology(choice, (path) => sources.push(path));
  const modules = sources.filter((path) => !/\.json$/i.test(path));
  const code = [...(await Promise.all(modules.map(fingerprintOf))), ...(holdsCode(choice) ? [null] : [])];
  return { topology, sources, code: code.map((fingerprint) => fingerprint ?? unseenCode()) };
}

/** The chat models that a topology names for its own steps. */
export function modelsIn(topology: Topology): string[] {
  const { model = [], models } = topology;
  const own = settledSteps(topology).flatMap(({ settings }) => settings.model ?? []);
  return (topology.graph ? [model, Object.values(models)].flat() : own).map(modelName);
}

/** What `--vary` means by a key that takes steps out: `steps.ID=in,out`, or `without` with ids or "none". */
export function topologyChangeOf([first, id, ...rest]: string[], value: unknown): { without: string[] } | undefined {
  const ids = [value].flat().map(String);
  if (first === "without") return { without: ids.filter((one) => one !== "" && one !== "none") };
  if (first !== "steps" || id === undefined || rest.length > 0 || isRecord(value)) return undefined;
  if (value === "in" || value === "out") return { without: value === "out" ? [id] : [] };
  throw new WhitherError("invalid-input", `A step cannot be ${JSON.stringify(value)}.`, `Write steps.${id}=in,out.`);
}

const namesFile = (key: string, value: unknown): value is string =>
  ["extends", "topology"].includes(key) && typeof value === "string" && /\.(json|[cm]?[jt]s)$/i.test(value);

/** The topology files that some settings name. */
export function topologyFilesIn(settings: object): string[] {
  return Object.entries(settings).flatMap(([key, value]) =>
    namesFile(key, value) ? value : Object(value) === value ? topologyFilesIn(value) : [],
  );
}

/** The content of a file in `folder` that loads as `choice` does from here. */
export function topologyFileOf(
  choice: TopologySource = "full",
  folder: string,
  label: { name: string; description: string },
) {
  const moved = (key: string, value: unknown) =>
    namesFile(key, value) ? relative(folder, value).replaceAll(sep, "/") : value;
  return JSON.parse(
    JSON.stringify({ ...label, ...(isRecord(choice) ? choice : { extends: choice }), ...label }, moved),
  );
}
