import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import type { Topology } from "../../graphs/topology.ts";
import { isRecord } from "../collections/records.ts";
import { WhitherError } from "../domain/errors.ts";
import { loadTopology, type TopologySource } from "../workspace/load-topology.ts";
import { fingerprintOf, holdsCode } from "./own-code.ts";
import { answeringModels, type Settings } from "./settings.ts";

const UNSEEN = "unseen-";

/** A topology, and what stands for the user's own code in it. */
export interface TrackedTopology {
  topology: Topology;
  /** A fingerprint of each module. Code whose source cannot be seen gets a random one, which matches nothing earlier. */
  code: string[];
  modules: string[];
}

export const unseenCode = () => UNSEEN + randomUUID();
export const isUnseen = (fingerprint: string) => fingerprint.startsWith(UNSEEN);

async function modulesIn(choice: unknown, folder: string): Promise<string[]> {
  if (isRecord(choice)) return modulesIn(choice.extends, folder);
  const path = resolve(folder, String(choice));
  if (/\.json$/i.test(path))
    return modulesIn(JSON.parse(new TextDecoder().decode(await readFile(path))), dirname(path));
  return /\.[cm]?[jt]s$/i.test(path) ? [path] : [];
}

export async function loadTracked(choice: TopologySource): Promise<TrackedTopology> {
  const topology = await loadTopology(choice);
  const modules = await modulesIn(choice, ".");
  const code = [...(await Promise.all(modules.map(fingerprintOf))), ...(holdsCode(choice) ? [null] : [])];
  return { topology, modules, code: code.map((fingerprint) => fingerprint ?? unseenCode()) };
}

/** A topology as plain JSON, without its agents. */
export type DescribedTopology = { name: string } & Record<string, unknown>;

export function described(topology: Topology): DescribedTopology {
  const plain = (key: string, value: unknown) =>
    key === "agents" ? undefined : typeof value === "function" ? "(code)" : value;
  return JSON.parse(JSON.stringify(topology, plain));
}

/** Every chat model that a run may ask. */
export function modelsNamedBy({ settings }: { settings: Settings }): string[] {
  const { model = [], agentModels = {} } = answeringModels(settings);
  return [...new Set([model, Object.values(agentModels)].flat())];
}

/** What `--vary` means by a key that takes steps out: `steps.ID=in,out`, or `without` with ids or "none". */
export function topologyChangeOf([first, id, ...rest]: string[], value: unknown): { without: string[] } | undefined {
  if (first === "without")
    return {
      without: [value]
        .flat()
        .map(String)
        .filter((one) => !["", "none"].includes(one)),
    };
  if (first !== "steps" || id === undefined || rest.length > 0 || isRecord(value)) return undefined;
  if (value === "in" || value === "out") return { without: value === "out" ? [id] : [] };
  throw new WhitherError("invalid-input", `A step cannot be ${JSON.stringify(value)}.`, `Write steps.${id}=in,out.`);
}

/** The content of a file in `folder` that loads as `choice` does from here. */
export function topologyFileOf(
  choice: TopologySource = "full",
  folder: string,
  label: { name: string; description: string },
) {
  const moved = (key: string, value: unknown) =>
    ["extends", "topology"].includes(key) && typeof value === "string" && /\.(json|[cm]?[jt]s)$/i.test(value)
      ? relative(folder, value).replaceAll(sep, "/")
      : value;
  return JSON.parse(
    JSON.stringify({ ...label, ...(isRecord(choice) ? choice : { extends: choice }), ...label }, moved),
  );
}
