import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import type { Layers, Settings } from "../agents/settings.ts";
import { changesTo, merged } from "../src/collections/records.ts";
import type { StepName } from "../src/domain/decisions.ts";
import type { Condition } from "./conditions.ts";
import { DEFAULT_OPTIONS } from "./options.ts";
import { idOf, optionsOf, type StepObject, type Topology } from "./topology-schema.ts";

interface Common extends Pick<Agent, "needs" | "uses" | "writes"> {
  id: string;
  name: StepName;
  layers: Layers;
  when: Condition | undefined;
  samples: number;
  /** Others rank beside it, so its ranking becomes a ballot. */
  votes: boolean;
}

export type AgentStep = Common & { agent: Agent };
export type NestedStep = Common & { topology: Topology; steps: Step[] };
/** A step with its agent or topology looked up. */
export type Step = AgentStep | NestedStep;

export function findAgent(own: readonly Agent[], name: string): Agent | undefined {
  return [...own, ...AGENTS].find((agent) => agent.name === name);
}

/** The agents that a topology brings, and those that the topologies inside it do. */
export function ownAgentsOf({ agents, steps }: Pick<Topology, "agents" | "steps">): Agent[] {
  const nested = steps.flatMap((step) =>
    typeof step === "object" && typeof step.topology === "object" ? ownAgentsOf(step.topology) : [],
  );
  return [...new Set([...agents, ...nested])];
}

/** The agents' steps, those of nested topologies included. */
export function agentStepsIn(steps: Step[]): AgentStep[] {
  return steps.flatMap((step) => ("agent" in step ? step : agentStepsIn(step.steps)));
}

/** Things in order, with neighbours that run at once grouped. */
export function stagesOf<Item extends { id: string }>(items: Item[], parallel: string[][]): Item[][] {
  const stages: Item[][] = [];
  for (const item of items) {
    const open = stages.at(-1);
    if (open && parallel.some((group) => group.includes(item.id) && group.includes(open[0]!.id))) open.push(item);
    else stages.push([item]);
  }
  return stages;
}

/** `lookUp` finds a built-in topology by name. */
export function stepsOf(
  topology: Topology,
  lookUp: (name: string) => Topology,
  around: { path: string[]; inherited: Settings; enclosing: Settings } = { path: [], inherited: {}, enclosing: {} },
): Step[] {
  const { path, enclosing } = around;
  const settings = merged(optionsOf(topology), around.inherited);
  const resolve = (given: StepObject, isAlone: boolean): Step => {
    const { when, samples = 1, options = {} } = given;
    const id = idOf(given);
    const common = { id, when, samples, votes: samples > 1, layers: { topology: settings, enclosing, step: options } };
    const named = (agent: string) => ({ id, agent, ...(path.length > 0 && { path }) });
    if (given.topology === undefined) {
      const agent = findAgent(topology.agents, given.agent!)!;
      return { ...common, name: named(agent.name), agent, needs: agent.needs, uses: agent.uses, writes: agent.writes };
    }
    const nested = typeof given.topology === "string" ? lookUp(given.topology) : given.topology;
    const inherited = changesTo(DEFAULT_OPTIONS, settings);
    const steps = stepsOf(nested, lookUp, { path: [...path, id], inherited, enclosing: merged(enclosing, options) });
    // A nested topology makes its own decisions afresh, and is handed the rest. Beside others it gives only its answer.
    const made = new Set(steps.flatMap(({ writes }) => writes));
    const read = new Set(steps.flatMap(({ needs, uses }) => [...needs, ...uses]));
    const uses = [...read].filter((slot) => slot === "notes" || (slot !== "ballots" && !made.has(slot)));
    const writes = [...made].filter((slot) => (isAlone && samples === 1) || slot === "ranking" || slot === "notes");
    return { ...common, name: named(nested.name), topology: nested, steps, needs: [], uses, writes };
  };
  const given = topology.steps.map((step) => ({
    id: idOf(step),
    step: typeof step === "string" ? { agent: step } : step,
  }));
  return stagesOf(given, topology.parallel).flatMap((stage) => {
    const steps = stage.map(({ step }) => resolve(step, stage.length === 1));
    const rankers = steps.filter(({ writes }) => writes.includes("ranking"));
    return steps.map((step) => (rankers.length > 1 && rankers.includes(step) ? { ...step, votes: true } : step));
  });
}
