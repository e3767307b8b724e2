import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton as context } from "@langchain/core/singletons";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";

const SWITCHES = ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"];
const NOWHERE = { createRun: async () => {}, updateRun: async () => {} };

/** Whether tracing could be on: by a switch, or inherited from a run of the caller's. */
const mayTrace = () => SWITCHES.some((name) => process.env[name]) || context.getInstance().getStore() !== undefined;

/**
 * LangChain uploads every run to LangSmith when LANGSMITH_TRACING is set, often for some other project, and a run
 * holds location history. It adds its tracer only where there is none, so a run then starts apart from any caller's,
 * with a tracer that sends nothing. `invoke` goes through `stream`.
 */
export function untraced<Graph extends { stream(input: never, config?: never): unknown }>(graph: Graph): Graph {
  const stream = graph.stream.bind(graph) as (input: unknown, config?: RunnableConfig) => unknown;
  graph.stream = (input: unknown, config?: RunnableConfig) => {
    if (!mayTrace()) return stream(input, config);
    const callbacks = config?.callbacks ?? [];
    const silent = new LangChainTracer({ client: NOWHERE });
    const muted = Array.isArray(callbacks) ? [silent, ...callbacks] : callbacks.copy([silent]);
    return context.runWithConfig({}, () => stream(input, { ...config, callbacks: muted }), true);
  };
  return graph;
}

/** The same for the dev server, which runs copies of our graphs and nothing else. */
export function turnTracingOff(environment: NodeJS.ProcessEnv): void {
  for (const name of SWITCHES) delete environment[name];
}
