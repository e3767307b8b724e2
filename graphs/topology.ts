import { ABLATIONS } from "../agents/ablations.ts";
import { isRecord } from "../src/collections/records.ts";
import { getOrCreate } from "../src/collections/tally.ts";
import { parseInput, WhitherError } from "../src/domain/errors.ts";
import { extended } from "./extension.ts";
import { optionsSchemaWith } from "./options.ts";
import { agentFaults, settingFaults } from "./setting-faults.ts";
import { ownAgentsOf, type Step, stepsOf } from "./steps.ts";
import { BUILT_IN } from "./topologies/built-in.ts";
import {
  type GraphFactory,
  idOf,
  optionsOf,
  structureSchema,
  type Topology,
  type TopologyChoice,
  type TopologyInput,
} from "./topology-schema.ts";
import { namingFaults, wiringFaults } from "./wiring.ts";

export type { GraphFactory, Topology, TopologyChoice, TopologyInput };

const defined = new Map<string, Topology>();
/** A topology can also be made by spreading another, or by another copy of this library. */
const checked = new WeakMap<GraphFactory | Topology, Topology>();
const resolved = new WeakMap<Topology, Step[]>();

/** A built-in topology by name, a hand-wired graph as a topology, or the topology itself. */
export function topologyOf(choice: TopologyChoice = "full"): Topology {
  if (typeof choice === "function") {
    return getOrCreate(checked, choice, () => defineTopology({ name: choice.name || "hand-wired", graph: choice }));
  }
  if (typeof choice !== "string") return getOrCreate(checked, choice, () => defineTopology(choice));
  const data = BUILT_IN.find(({ name }) => name === choice);
  if (data) return getOrCreate(defined, choice, () => defineTopology(data));
  const names = BUILT_IN.map(({ name }) => name).join(", ");
  throw new WhitherError("invalid-topology", `There is no topology named "${choice}".`, `Choose one of: ${names}.`);
}

/** A topology's steps with their agents and settings, nested ones included. */
export function resolvedSteps(topology: Topology): Step[] {
  return getOrCreate(resolved, topology, () => stepsOf(topology, topologyOf));
}

function withAblation(structure: Topology, subject: string): Record<string, unknown> {
  const { ablation, description, steps } = structure;
  if (!ablation) return structure;
  const { without = [], ...options }: { without?: string[]; [option: string]: unknown } = ABLATIONS[ablation];
  const present = without.filter((id) => steps.some((step) => idOf(step) === id));
  return extended(structure, { ...options, description, without: present }, subject);
}

/**
 * Validates a topology against what each of its agents reads and writes, and fills in the default options.
 *
 * @example
 * const hasty = defineTopology({ name: "hasty", extends: "full", without: ["reflector"] });
 * const gate = defineTopology({
 *   name: "gate",
 *   steps: ["markov", { id: "deep", topology: "full", when: { confidence: { below: 0.4 } } }],
 * });
 */
export function defineTopology(input: TopologyInput): Topology {
  const subject = input.name === undefined ? "The topology" : `The topology "${input.name}"`;
  const refuse = (faults: Iterable<string>) => {
    const all = [...faults].join("; ");
    if (all)
      throw new WhitherError("invalid-topology", `${subject} is not valid (${all}).`, "Correct it and try again.");
  };
  const { extends: base, ...change } = input;
  const given =
    base === undefined
      ? { ...(change.graph && { steps: [] }), ...change }
      : extended(topologyOf(base), change, subject);
  const shape = parseInput(structureSchema, given, subject, "invalid-topology");
  const steps = shape.steps.map((step) =>
    isRecord(step) && typeof (step.topology ?? "") !== "string"
      ? { ...step, topology: topologyOf(step.topology as Topology) }
      : step,
  );
  const fields = withAblation({ ...given, ...shape, steps } as Topology, subject) as Topology;

  const own = ownAgentsOf(fields);
  refuse(agentFaults(own));
  refuse(namingFaults(fields, own));
  const topology = { ...fields, ...parseInput(optionsSchemaWith(own), optionsOf(fields), subject, "invalid-topology") };
  refuse(topology.graph ? [] : wiringFaults(topology, resolvedSteps(topology)));
  refuse(settingFaults(topology, resolvedSteps(topology), own));
  checked.set(topology, topology);
  return topology;
}
