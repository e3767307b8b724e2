import { type BaseCheckpointSaver, END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import type { Services } from "../agents/executor.ts";
import { queryInputSchema } from "../src/domain/query.ts";
import { untraced } from "../src/tracing/untraced.ts";
import { agentNode, asBallot, fused, type Node, openNode, reportNode } from "./nodes.ts";
import { plain, unchecked } from "./sealed.ts";
import { outputSchema, type State, stateSchema } from "./state.ts";
import type { Topology } from "./topology.ts";
import { findAgent, isPoll, OPEN, REPORT, stagesOf } from "./wiring.ts";

export interface GraphOptions {
  checkpointer?: BaseCheckpointSaver;
  /** A question that works, to fill Studio's form. */
  example?: { user: string; at?: string };
  /**
   * Says that nobody edits the state from outside, as Studio does. If no agent is the user's own either, the graph
   * takes the savings of sealed.ts.
   */
  sealed?: boolean;
}

const DEFAULT_RECURSION_LIMIT = 25;

function inputSchemaWith(example: GraphOptions["example"]) {
  const { user, at, ...rest } = queryInputSchema.shape;
  if (!example) return z.object({ user, at, ...rest });
  // The time is only suggested: a run that leaves it out still asks for the next visit, whenever it comes.
  return z.object({ user: user.default(example.user), at: at.meta({ ...at.meta(), default: example.at }), ...rest });
}

/** The graph keeps the count itself, so a critic of the user's own cannot loop for ever. */
function goesBack({ loop, critique: { retries } }: Topology, name: string, { critique, steps }: State): boolean {
  if (name !== loop?.from || critique?.verdict !== "retry") return false;
  return steps.filter(({ agent }) => agent === name).length <= retries;
}

/** The nodes by stage. Opening and reporting get a step of their own only where they cannot share one. */
function nodesOf(topology: Topology, services: Services): [name: string, node: Node][][] {
  const stages = stagesOf(topology).map((names) => {
    const agents = names.map((name) => findAgent(topology, name)!);
    return agents.map((agent): [string, Node] => {
      const node = agentNode(agent, topology, services);
      return [agent.name, isPoll(agents) ? asBallot(agent.name, node) : node];
    });
  });
  const [first, ...beside] = stages[0]!;
  if (beside.length > 0 || first![0] === topology.loop?.to) stages.unshift([[OPEN, openNode(services)]]);
  else first![1] = fused(openNode(services), first![1]);
  const [last, ...alongside] = stages.at(-1)!;
  const report = reportNode(topology.name, services);
  if (alongside.length > 0) stages.push([[REPORT, report]]);
  else last![1] = fused(last![1], report, (state) => !goesBack(topology, last![0], state));
  return stages;
}

/** Compiles a topology. Every way of asking for a prediction runs this graph. */
export function buildPredictionGraph(topology: Topology, services: Services, options: GraphOptions = {}) {
  const { name, description, loop } = topology;
  const nodes = nodesOf(topology, services);
  const stages = nodes.map((stage) => stage.map(([node]) => node));
  const isTrusted = options.sealed && topology.agents.length === 0;
  const state = isTrusted ? unchecked(stateSchema) : stateSchema;
  const graph = new StateGraph({ state, input: inputSchemaWith(options.example), output: outputSchema })
    .addNode(nodes.flat().map(([name, node]): [string, Node] => [name, isTrusted ? plain(node) : node]))
    .addEdge(START, stages[0]![0]!);

  for (const [at, stage] of stages.entries()) {
    const next = stages[at + 1] ?? [END];
    if (stage[0] !== loop?.from || !loop) {
      for (const target of next) graph.addEdge(stage.length > 1 ? stage : stage[0]!, target);
      continue;
    }
    const labelled = (verdict: string, targets: string[]) =>
      Object.fromEntries(targets.map((target) => [targets.length > 1 ? `${verdict} ${target}` : verdict, target]));
    const retry = labelled("retry", stages.find((names) => names.includes(loop.to))!);
    const accept = labelled("accept", next);
    const route = plain(async (state: State) => Object.keys(goesBack(topology, loop.from, state) ? retry : accept));
    graph.addConditionalEdges(loop.from, route, { ...retry, ...accept });
  }

  const compiled = graph.compile({ name, description, checkpointer: options.checkpointer });
  const back = loop ? stages.findIndex((names) => names.includes(loop.to)) : stages.length;
  const recursionLimit = stages.length + (stages.length - back) * topology.critique.retries + 1;
  return untraced(recursionLimit > DEFAULT_RECURSION_LIMIT ? compiled.withConfig({ recursionLimit }) : compiled);
}

export type PredictionGraph = ReturnType<typeof buildPredictionGraph>;
