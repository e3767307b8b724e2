import type { Agent } from "../../agents/agent.ts";
import { ownAgentsOf } from "../../graphs/steps.ts";
import { defineTopology, type Topology } from "../../graphs/topology.ts";
import { type ChatModel, modelName } from "../chat/model.ts";
import { isRecord } from "../collections/records.ts";
import { WhitherError } from "../domain/errors.ts";
import { builtInHashes, hashOf, versions } from "../eval/prepared-run.ts";
import { differences } from "../eval/run-log.ts";
import { isUnseen, type TrackedTopology } from "../eval/run-topology.ts";

/** A topology as it travels. Code does not, so each piece goes as a reference to the worker's own copy. */
export interface SentTopology {
  name: string;
  json: string;
  build: ReturnType<typeof buildOf>;
  /** Of the modules that it was loaded from, where those are known. */
  fingerprints: string[];
}

interface Reference {
  $code: string;
  hash: string;
}

/** Two processes give the same results only if this is the same in both. */
const buildOf = () => ({ version: versions().whither, ...builtInHashes() });

/** A topology as JSON. `onCode` hears of each agent, function and model object, with the reference put in its place. */
function withoutCode(topology: Topology, onCode: (reference: Reference, code: unknown) => void = () => {}): string {
  const agents: unknown[] = ownAgentsOf(topology);
  function referenceTo(value: unknown, key: string, { id, agent }: Record<string, unknown>): Reference | undefined {
    if (agents.includes(value)) {
      const functions = Object.values(value as Agent).filter((field) => typeof field === "function");
      return { $code: `agent "${(value as Agent).name}"`, hash: hashOf(functions.map(String)) };
    }
    const where = (id ?? agent) ? ` of the step "${id ?? agent}"` : "";
    if (typeof value === "function") return { $code: `function for "${key}"${where}`, hash: hashOf(String(value)) };
    const isInstance = typeof value === "object" && value !== null && !Array.isArray(value) && !isRecord(value);
    return isInstance ? { $code: `model "${modelName(value as ChatModel)}"${where}`, hash: "" } : undefined;
  }
  return JSON.stringify(topology, function (this: Record<string, unknown>, key, value) {
    const reference = referenceTo(this[key], key, this);
    if (reference) onCode(reference, this[key]);
    return reference ?? value;
  });
}

export function sentTopology(topology: Topology, code: string[] = []): SentTopology {
  const fingerprints = code.filter((fingerprint) => !isUnseen(fingerprint));
  return { name: topology.name, json: withoutCode(topology), build: buildOf(), fingerprints };
}

function otherCode(changes: string[]): WhitherError {
  const cause = `This worker runs other code than the command does (${changes.join("; ")}).`;
  return new WhitherError(
    "invalid-topology",
    cause,
    "Use one build of Whither, and the same topology files, for both.",
  );
}

/** Puts a topology together again, with the code of those that the worker was started with. */
export function receivedTopology({ name, json, build, fingerprints }: SentTopology, own: TrackedTopology[]): Topology {
  const changes = differences(buildOf(), build);
  if (changes.length > 0) throw otherCode(changes);

  const sharesSource = ({ code }: TrackedTopology) => code.some((fingerprint) => fingerprints.includes(fingerprint));
  const closeness = (one: TrackedTopology) => 2 * Number(sharesSource(one)) + Number(one.topology.name === name);
  const offered: (Reference & { code: unknown })[] = [];
  for (const { topology } of own.toSorted((one, other) => closeness(other) - closeness(one))) {
    withoutCode(topology, (reference, code) => offered.push({ ...reference, code }));
  }
  const fields = JSON.parse(json, (_, value: Partial<Reference> | null) => {
    if (value?.$code === undefined) return value;
    const namesakes = offered.filter(({ $code }) => $code === value.$code);
    const same = namesakes.find(({ hash }) => hash === value.hash);
    if (same) return same.code;
    if (namesakes.length > 0) throw otherCode([`its ${value.$code} differs`]);
    const remedy = "Start each worker with --topology and the file that defines it.";
    throw new WhitherError("invalid-topology", `This worker has no ${value.$code}.`, remedy);
  });

  const loaded = own.flatMap(({ code }) => code);
  const isEdited = fingerprints.some((fingerprint) => !loaded.includes(fingerprint));
  if (json.includes('"$code"') && isEdited && !loaded.some(isUnseen)) throw otherCode(["a topology's source differs"]);
  return defineTopology(fields);
}
