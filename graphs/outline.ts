import { namesOf, type Services } from "../agents/executor.ts";
import { settingsOf } from "../agents/settings.ts";
import { type ChatModel, modelName } from "../src/chat/model.ts";
import { isRecord } from "../src/collections/records.ts";
import { describeCondition } from "./conditions.ts";
import { buildPredictionGraph } from "./prediction-graph.ts";
import { agentStepsIn, type Step, stagesOf } from "./steps.ts";
import { resolvedSteps, type Topology } from "./topology.ts";
import { isCritic, OPEN, REPORT } from "./wiring.ts";

export interface OutlineNode {
  id: string;
  /** The agent's name, or the nested topology's. */
  agent: string;
  description: string;
  writes: readonly string[];
  /** Its condition, in words. */
  when: string | null;
  samples: number;
  topology: Outline | null;
}

/** A topology as plain JSON for drawing. A hand-wired graph's nodes are listed as they were added, one to a stage. */
export interface Outline {
  name: string;
  description: string;
  nodes: OutlineNode[];
  /** The ids of the nodes that run at once. */
  stages: string[][];
  /** `rounds` is the most that it makes, and a critique can end it sooner if `untilAccepted`. */
  loop: { from: string; to: string; rounds: number; untilAccepted: boolean } | null;
}

/** A graph that is only drawn never reads a workspace. */
const drawnGraph = (topology: Topology) => buildPredictionGraph(topology, {} as Services);

function nodeOf(step: Step): OutlineNode {
  const { id, name, writes, when, samples } = step;
  const { description } = "agent" in step ? step.agent : step.topology;
  const topology = "agent" in step ? null : outlineOf(step.topology);
  return { id, agent: name.agent, description, writes, when: when ? describeCondition(when) : null, samples, topology };
}

export function outlineOf(topology: Topology): Outline {
  const { name, description, parallel, loop, critique, graph } = topology;
  const steps = resolvedSteps(topology);
  const wired = Object.keys(graph ? drawnGraph(topology).builder.nodes : {}).filter(
    (id) => id !== OPEN && id !== REPORT,
  );
  const nodes = [
    ...steps.map(nodeOf),
    ...wired.map((id) => ({ id, agent: id, description: "", writes: [], when: null, samples: 1, topology: null })),
  ];
  const untilAccepted = steps.some((step) => step.id === loop?.from && isCritic(step));
  return {
    name,
    description,
    nodes,
    stages: stagesOf(nodes, parallel).map((stage) => stage.map(({ id }) => id)),
    loop: loop && { ...loop, rounds: loop.rounds ?? critique.retries + 1, untilAccepted },
  };
}

/** The compiled graph as a flowchart, with its branches and subgraphs. */
export async function mermaidOf(topology: Topology): Promise<string> {
  return (await drawnGraph(topology).getGraphAsync({ xray: true })).drawMermaid();
}

/** A topology's fields less its code. */
export type TopologyData = Omit<Topology, "agents" | "graph">;

/** A topology in plain JSON, with a condition's function as its source and a model as its name. */
export function dataOf(topology: Topology): TopologyData {
  const plain = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(plain);
    if (typeof value === "function") return String(value);
    if (!isRecord(value)) return typeof value === "object" && value ? modelName(value as ChatModel) : value;
    const { agents: _, graph: __, ...data } = value;
    return Object.fromEntries(Object.entries("steps" in value ? data : value).map(([key, one]) => [key, plain(one)]));
  };
  return plain(topology) as TopologyData;
}

/** Every agent's step, nested ones included, with all that it is set to. */
export function settledSteps(topology: Topology) {
  return agentStepsIn(resolvedSteps(topology)).map(({ agent, name, layers }) => ({
    agent,
    name,
    settings: settingsOf(agent, namesOf(name), layers),
  }));
}

/** Whether a topology can leave lessons. Of a hand-wired graph that is not known, so it is taken to. */
export function learnsFromMisses(topology: Topology): boolean {
  if (topology.graph) return topology.memory.lessons > 0;
  const isOff = (options: object) => (options as Partial<Topology>).memory?.lessons === 0;
  return settledSteps(topology).some(({ agent, settings }) => agent.learn && !isOff(settings.options));
}

/** Whether a topology names a chat model itself, for all its steps or for one. */
export function namesChatModel(topology: Topology): boolean {
  const { model, models } = topology;
  return Boolean(model ?? Object.values(models)[0]) || settledSteps(topology).some(({ settings }) => settings.model);
}
