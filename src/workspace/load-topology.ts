import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { topologyOf } from "../../graphs/topologies/index.ts";
import { defineTopology, isRecord, type Topology, type TopologyInput } from "../../graphs/topology.ts";
import { messageOf, WhitherError } from "../domain/errors.ts";

/** A built-in topology's name, a file, or what such a file would hold. */
export type TopologyChoice = string | Record<string, unknown>;

const FILE = /\.(json|[cm]?[jt]s)$/i;

async function importModule(path: string): Promise<{ default?: unknown }> {
  const stop = /ts$/i.test(path) ? (await import("tsx/esm/api")).register() : undefined;
  try {
    const module = await import(pathToFileURL(path).href);
    // Outside a package of type "module", a TypeScript file is compiled to CommonJS, which wraps its exports.
    return module.default?.__esModule ? module.default : module;
  } finally {
    await stop?.();
  }
}

async function contentOf(path: string): Promise<Record<string, unknown>> {
  const remedy = "A topology file is a JSON object, or a module with one as its default export.";
  let content: unknown;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
    content = /json$/i.test(path) ? JSON.parse(text) : (await importModule(path)).default;
  } catch (error) {
    const cause = `The topology file ${path} could not be loaded: ${messageOf(error).replace(/\.$/, "")}.`;
    throw new WhitherError("invalid-topology", cause, remedy, { cause: error });
  }
  if (!isRecord(content)) throw new WhitherError("invalid-topology", `${path} holds no topology.`, remedy);
  return content;
}

async function load(choice: unknown, folder: string, within: string[]): Promise<Topology> {
  if (isRecord(choice)) {
    const base = "extends" in choice && { extends: await load(choice.extends, folder, within) };
    return defineTopology({ ...choice, ...base } as TopologyInput);
  }
  if (!FILE.test(String(choice))) return topologyOf(String(choice));
  const path = resolve(folder, String(choice));
  if (within.includes(path)) {
    throw new WhitherError("invalid-topology", `${path} extends itself.`, 'Have "extends" end at a built-in topology.');
  }
  return load(await contentOf(path), dirname(path), [...within, path]);
}

/**
 * What `--topology` takes. In a file, `extends` is a name or a path from that file. A module is run as code.
 *
 * @example
 * await whither.predict({ user: "349" }, { topology: await loadTopology("no-reflection.json") });
 */
export function loadTopology(choice: TopologyChoice = "full"): Promise<Topology> {
  return load(choice, ".", []);
}
