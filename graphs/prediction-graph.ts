import { type BaseCheckpointSaver, END, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";
import type { Services } from "../agents/executor.ts";
import { changesTo } from "../src/collections/records.ts";
import { queryInputSchema } from "../src/domain/query.ts";
import { traceOnRequest } from "../src/tracing/on-request.ts";
import { contextSchemaOf, type RunContext } from "./context.ts";
import { type Node, nestedNode, nullable, openNode, reportNode, stepNode } from "./nodes.ts";
import { DEFAULT_OPTIONS } from "./options.ts";
import { layoutOf, routeFrom } from "./routes.ts";
import { outputSchema, startingNull, stateSchema } from "./state.ts";
import { agentStepsIn, ownAgentsOf, type Step } from "./steps.ts";
import { resolvedSteps, topologyOf } from "./topology.ts";
import { MAX_ROUNDS, optionsOf, type Topology, type TopologyChoice } from "./topology-schema.ts";
import { OPEN, REPORT } from "./wiring.ts";

export interface GraphOptions {
  checkpointer?: BaseCheckpointSaver;
  /** A question that works, to fill Studio's form. */
  example?: { user: string; at?: string };
}

function inputSchemaWith(example: GraphOptions["example"]) {
  const { user, at, ...rest } = queryInputSchema.shape;
  if (!example) return z.object({ user, at, ...rest });
  // The time is only suggested: a run that leaves it out still asks for the next visit, whenever it comes.
  return z.object({ user: user.default(example.user), at: at.meta({ ...at.meta(), default: example.at }), ...rest });
}

/** Nodes are named by users, so the builder's tracking of their names in its type is of no use. */
type Builder = Pick<StateGraph<typeof stateSchema, unknown, unknown, string>, "addEdge"> & {
  addNode(id: string, node: Node, options?: object): unknown;
  addConditionalEdges(id: string, choose: unknown, edges: Record<string, string>): unknown;
};

interface Build {
  services: Services;
  state: typeof stateSchema;
}

/** Adds one node for each step, between two that are there already. It returns how many supersteps a run can take. */
function addSteps(
  graph: Builder,
  topology: Topology,
  steps: Step[],
  [first, last]: [string, string],
  build: Build,
): number {
  const { services, state } = build;
  const layout = layoutOf(topology, steps, first, last);
  for (const [at, stage] of layout.stages.slice(0, -1).entries()) {
    for (const { id } of at > 0 ? stage : []) {
      const step = steps.find((one) => one.id === id);
      let node: Node = async () => ({});
      let subgraphs: unknown[] | undefined;
      if (step && "agent" in step) node = stepNode(step, services);
      else if (step) {
        const inner = new StateGraph(state);
        const recursionLimit = addSteps(inner as unknown as Builder, step.topology, step.steps, [START, END], build);
        const subgraph = inner.compile({ name: step.topology.name });
        node = nestedNode(step, (input, config) => subgraph.invoke(input, { ...config, recursionLimit }));
        subgraphs = [subgraph];
      }
      const counting: Node = async (held, config) => ({ ...(await node(held, config)), round: held.round + 1 });
      graph.addNode(id, at === layout.loop?.from ? counting : node, { subgraphs });
    }
    const route = routeFrom(at, layout, topology, steps, services.scenes);
    for (const { id } of stage) {
      if (Array.isArray(route)) for (const next of route) graph.addEdge(id, next);
      else graph.addConditionalEdges(id, route.choose, route.edges);
    }
  }
  return layout.stages.length * (layout.loop ? MAX_ROUNDS : 1) + 1;
}

function compile(topology: Topology, services: Services, { checkpointer, example }: GraphOptions) {
  const { name, description } = topology;
  const steps = resolvedSteps(topology);
  const own = startingNull(nullable(Object.assign({}, ...ownAgentsOf(topology).map(({ slots }) => slots))));
  const slots = Object.keys(own);
  const state = (slots.length > 0 ? stateSchema.extend(own) : stateSchema) as typeof stateSchema;
  const context = contextSchemaOf(agentStepsIn(steps)) as unknown as z.ZodObject & z.ZodType<RunContext>;
  const graph = new StateGraph({ state, input: inputSchemaWith(example), output: outputSchema, context });
  const builder = graph as unknown as Builder;
  builder.addNode(OPEN, openNode(services, slots));
  builder.addEdge(START, OPEN);
  const recursionLimit = addSteps(builder, topology, steps, [OPEN, REPORT], { services, state });
  builder.addNode(REPORT, reportNode(name, services));
  builder.addEdge(REPORT, END);
  return graph.compile({ name, description, checkpointer }).withConfig({ recursionLimit });
}

export type PredictionGraph = ReturnType<typeof compile>;

/** Compiles a topology. Every way of asking for a prediction runs this graph. */
export function buildPredictionGraph(
  choice: TopologyChoice,
  services: Services,
  options: GraphOptions = {},
): PredictionGraph {
  const topology = topologyOf(choice);
  const { graph, name, description } = topology;
  if (!graph) return traceOnRequest(compile(topology, services, options), services.tracing);
  // A hand-wired graph gives its agents their options itself, so what the topology changes travels with the services.
  const changes = changesTo(DEFAULT_OPTIONS, optionsOf(topology));
  const compiled = graph({ ...services, changes }).compile({ name, description, checkpointer: options.checkpointer });
  return traceOnRequest(compiled as PredictionGraph, services.tracing);
}
