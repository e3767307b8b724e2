import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton as context } from "@langchain/core/singletons";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";

const SWITCHES = ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"];

/** LangChain adds its own tracer only to a run that has none. This one takes that place and does nothing. */
class SilentTracer extends LangChainTracer {
  constructor() {
    super({ client: { createRun: async () => {}, updateRun: async () => {} } });
  }

  /** The original adopts an enclosing run's client, which is a real one. */
  override updateFromRunTree(): void {}
  override async onRunCreate(): Promise<void> {}
  override async onRunUpdate(): Promise<void> {}

  override copyWithTracingConfig(): this {
    return this;
  }
}

function muted(config: RunnableConfig = {}): RunnableConfig {
  if (!SWITCHES.some((name) => process.env[name])) return config;
  const { callbacks = [] } = config;
  const silent = new SilentTracer();
  return { ...config, callbacks: Array.isArray(callbacks) ? [silent, ...callbacks] : callbacks.copy([silent]) };
}

/**
 * LangChain uploads every run to LangSmith when LANGSMITH_TRACING is set, often for some other project, or when the
 * caller's own run is traced. A run holds location history, so it starts apart from any caller's, and muted.
 * `invoke` goes through `stream`.
 */
export function untraced<Graph extends { stream(input: never, config?: never): unknown }>(graph: Graph): Graph {
  const stream = graph.stream.bind(graph) as (input: unknown, config?: RunnableConfig) => unknown;
  graph.stream = (input: unknown, config?: RunnableConfig) =>
    context.getInstance().run(undefined, () => stream(input, muted(config)));
  return graph;
}

/** The same for the dev server, which runs copies of our graphs and nothing else. */
export function turnTracingOff(environment: NodeJS.ProcessEnv): void {
  for (const name of SWITCHES) delete environment[name];
}
