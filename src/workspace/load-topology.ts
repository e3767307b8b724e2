import { readFile } from "node:fs/promises";
import { dirname, parse, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  defineTopology,
  type GraphFactory,
  type Topology,
  type TopologyInput,
  topologyOf,
} from "../../graphs/topology.ts";
import { isRecord } from "../collections/records.ts";
import { messageOf, WhitherError } from "../domain/errors.ts";

/** A built-in topology's name, a file, or what such a file would hold. */
export type TopologySource = string | Record<string, unknown> | GraphFactory;

const FILE = /\.(json|[cm]?[jt]s)$/i;

async function importModule(path: string): Promise<{ default?: unknown }> {
  // Before tsx does, which would turn them off again: an agent's error must name its own file and line.
  process.setSourceMapsEnabled(true);
  const loaders = /ts$/i.test(path) ? [await import("tsx/esm/api"), await import("tsx/cjs/api")] : [];
  const stops = loaders.map(({ register }) => register());
  try {
    const module = await import(pathToFileURL(path).href);
    // Outside a package of type "module", a TypeScript file is compiled to CommonJS, which wraps its exports.
    return module.default?.__esModule ? module.default : module;
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

async function contentOf(path: string): Promise<Record<string, unknown>> {
  const remedy = "A topology file is a JSON object, or a module whose default export is one or gives a StateGraph.";
  let content: unknown;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
    content = /json$/i.test(path) ? JSON.parse(text) : (await importModule(path)).default;
  } catch (error) {
    const cause = `The topology file ${path} could not be loaded: ${messageOf(error).replace(/\.$/, "")}.`;
    throw new WhitherError("invalid-topology", cause, remedy, { cause: error });
  }
  if (typeof content === "function") return { name: parse(path).name, graph: content };
  if (!isRecord(content)) throw new WhitherError("invalid-topology", `${path} holds no topology.`, remedy);
  return content;
}

interface Loading {
  folder: string;
  /** The files that are being loaded, the outermost first. */
  within: string[];
  onFile: ((path: string) => void) | undefined;
}

async function load(source: unknown, loading: Loading): Promise<Topology> {
  if (typeof source === "function") return topologyOf(source as GraphFactory);
  if (isRecord(source)) {
    const fields = { ...source };
    if ("extends" in source) fields.extends = await load(source.extends, loading);
    if (Array.isArray(source.steps)) {
      const steps: unknown[] = [];
      for (const step of source.steps) {
        const isNested = isRecord(step) && (isRecord(step.topology) || FILE.test(String(step.topology)));
        steps.push(isNested ? { ...step, topology: await load(step.topology, loading) } : step);
      }
      fields.steps = steps;
    }
    return defineTopology(fields as TopologyInput);
  }
  if (!FILE.test(String(source))) return topologyOf(String(source));
  const { folder, within, onFile } = loading;
  const path = resolve(folder, String(source));
  if (within.includes(path)) {
    const remedy = 'Have "extends" and "topology" end at a built-in topology.';
    throw new WhitherError("invalid-topology", `${path} extends itself, or is one of its own steps.`, remedy);
  }
  onFile?.(path);
  return load(await contentOf(path), { folder: dirname(path), within: [...within, path], onFile });
}

/**
 * What `--topology` takes. In a file, `extends` and a step's `topology` are names or paths from that file. A module is
 * run as code. `onFile` hears of each file that is read.
 *
 * @example
 * await whither.predict({ user: "349" }, { topology: await loadTopology("no-reflection.json") });
 */
export function loadTopology(source: TopologySource = "full", onFile?: (path: string) => void): Promise<Topology> {
  return load(source, { folder: ".", within: [], onFile });
}
