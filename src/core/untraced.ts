import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";

/**
 * LangChain uploads every run to LangSmith when LANGSMITH_TRACING is set, often for some other project. A run holds
 * location history, so each one starts in a context of its own with tracing off. `invoke` goes through `stream`.
 */
export function untraced<Graph extends { stream(...args: never[]): unknown }>(graph: Graph): Graph {
  const stream = graph.stream.bind(graph);
  graph.stream = (...args) => AsyncLocalStorageProviderSingleton.runWithConfig({}, () => stream(...args));
  return graph;
}

/** The same for a process that exists only to run our graphs, such as the dev server, which copies them. */
export function turnTracingOff(environment: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(environment)) if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete environment[name];
}
