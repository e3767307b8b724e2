import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isRecord, type Topology } from "../../graphs/topology.ts";
import { loadTopology, type TopologyChoice } from "../workspace/load-topology.ts";
import { fingerprintOf, holdsCode } from "./own-code.ts";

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

export async function loadTracked(choice: TopologyChoice): Promise<TrackedTopology> {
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
